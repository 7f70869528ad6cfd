package seed

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"orchestrator/dag"
)

// readingVersion rises when a release reads some file differently, so that stored digests stop matching.
const readingVersion = 1

// Digest hashes the file's bytes and the settings, but not the path: equal digests give equal tables.
func Digest(config dag.SeedConfig) (string, error) {
	file, err := os.Open(config.Path)
	if err != nil {
		return "", fmt.Errorf("hash seed: %w", err)
	}
	defer file.Close()
	hash := sha256.New()
	settings := []any{readingVersion, config.Delimiter, config.ColumnTypes, config.QuoteColumns, config.Options}
	if err := json.NewEncoder(hash).Encode(settings); err != nil {
		return "", fmt.Errorf("hash the settings of seed %s: %w", config.Path, err)
	}
	if _, err := io.Copy(hash, file); err != nil {
		return "", fmt.Errorf("hash seed: %w", err)
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
