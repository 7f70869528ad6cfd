package seed

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	"github.com/duckdb/duckdb-go/v2"
)

// sniffDelimiter asks DuckDB which delimiter the start of a file has. Where DuckDB cannot tell, it is
// the comma, and reading the rows finds the line at fault.
func sniffDelimiter(ctx context.Context, text []byte) (string, error) {
	sample, err := os.CreateTemp("", "seed-*.csv")
	if err != nil {
		return "", sniffError(err)
	}
	defer os.Remove(sample.Name())
	_, err = sample.Write(text)
	if err := errors.Join(err, sample.Close()); err != nil {
		return "", sniffError(err)
	}
	connector, err := duckdb.NewConnector("?threads=1&autoinstall_known_extensions=false&autoload_known_extensions=false", nil)
	if err != nil {
		return "", sniffError(err)
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	var delimiter string
	const query = `select Delimiter from sniff_csv(?, all_varchar = true, null_padding = true, quote = '"', escape = '"')`
	if err := db.QueryRowContext(ctx, query, sample.Name()).Scan(&delimiter); err != nil || !isDelimiter(delimiter) {
		return ",", ctx.Err()
	}
	return delimiter, nil
}

func sniffError(err error) error {
	return errorAt(1, "%v", fmt.Errorf("find the delimiter: %w", err)).WithHint(`name it, as in delimiter: ";"`)
}
