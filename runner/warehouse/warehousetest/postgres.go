package warehousetest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// supervise runs the server for as long as its standard input stays open. The test binary holds the
// other end, so the server and its files go however that ends, kill -9 included.
const supervise = `bin=$1 dir=$2 port=$3
if "$bin/initdb" -D "$dir/data" -U tester -A trust -E UTF8 --locale=C --no-sync; then
  "$bin/postgres" -D "$dir/data" -p "$port" -c listen_addresses=127.0.0.1 -c unix_socket_directories= \
    -c fsync=off -c full_page_writes=off -c wal_level=minimal -c max_wal_senders=0 -c max_connections=300 </dev/null &
  server=$!
  read -r _
  kill -QUIT "$server"
  wait "$server"
fi
rm -rf "$dir"`

// nobody is the user that runs the server for root, whom PostgreSQL refuses.
const nobody = 65534

var errNoPostgres = errors.New("no PostgreSQL: initdb is not in PATH, pg_config --bindir or /usr/lib/postgresql/*/bin")

type server struct {
	// url lacks only a database's name.
	url string
	// supervisor is kept so that its standard input is not collected and closed.
	supervisor *exec.Cmd
}

// sharedServer is the test binary's one server.
var sharedServer = sync.OnceValues(startPostgres)

func postgresURL(t testing.TB) string {
	t.Helper()
	s, err := sharedServer()
	if errors.Is(err, errNoPostgres) && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return s.url
}

func findBinaries() (string, error) {
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // The pattern is well formed.
	slices.Reverse(installed)
	candidates := []string{"initdb"}
	if dir, err := exec.Command("pg_config", "--bindir").Output(); err == nil {
		candidates = append(candidates, filepath.Join(strings.TrimSpace(string(dir)), "initdb"))
	}
	for _, candidate := range append(candidates, installed...) {
		if path, err := exec.LookPath(candidate); err == nil {
			path, err = filepath.EvalSymlinks(path)
			return filepath.Dir(path), err
		}
	}
	return "", errNoPostgres
}

func startPostgres() (*server, error) {
	bin, err := findBinaries()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := listener.Addr().String()
	_, port, _ := strings.Cut(address, ":")
	dir, err := os.MkdirTemp("", "orchestrator-postgres-")
	if err := errors.Join(err, listener.Close()); err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command("sh", "-c", supervise, "sh", bin, dir, port)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C must leave it to clean up.
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		err = os.Chown(dir, nobody, nobody)
	}
	_, pipeErr := cmd.StdinPipe()
	if err := errors.Join(err, pipeErr, cmd.Start()); err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	s := &server{url: "postgres://tester@" + address + "/", supervisor: cmd}
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := pgconn.Connect(context.Background(), s.url+"postgres?sslmode=disable")
		if err == nil {
			return s, conn.Close(context.Background())
		}
		if _, gone := os.Stat(dir); gone != nil || time.Now().After(deadline) {
			said := make([]byte, 4096)
			n, _ := log.ReadAt(said, 0) // The log is usually shorter.
			return nil, fmt.Errorf("start PostgreSQL: %w\n%s", err, said[:n])
		}
	}
}
