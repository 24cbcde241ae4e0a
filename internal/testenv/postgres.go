package testenv

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/pg"
)

const (
	// PostgresUser is a superuser of each server, and PostgresPassword its password.
	PostgresUser, PostgresPassword = "weir", "weir-test-secret"
	nobody                         = 65534

	// postgresScript makes a cluster in the folder "$0" with the programs in "$1". It takes pg_ctl's
	// commands from its input and answers each with a status. When the input ends, it removes all.
	postgresScript = `cd "$0" && echo "$PASSWORD" >password
trap '' INT HUP PIPE
"$1/initdb" -D data -U "$USER" --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync >log 2>&1 &&
  echo "$SETTINGS" >>data/postgresql.conf
while read -r command; do "$1/pg_ctl" -D data -l log -w -t 300 $command >>log 2>&1 </dev/null; echo $?; done
"$1/pg_ctl" -D data -m immediate stop >>log 2>&1; cd /; rm -rf "$0"`

	// Without fsync, a server still keeps all through a crash of its own. Only one of the machine would lose data.
	postgresSettings = `listen_addresses = '127.0.0.1'
unix_socket_directories = ''
wal_level = logical
max_replication_slots = 64
max_wal_senders = 64
max_connections = 200
fsync = off
jit = off
`
)

// A PostgresServer is a real server on loopback, which never runs as root.
type PostgresServer struct {
	// Address is its host and port, which stay the same when it restarts.
	Address string

	dir       string
	mu        sync.Mutex
	commands  io.WriteCloser
	statuses  *bufio.Reader
	databases atomic.Int64
}

// A Database is a database of a [PostgresServer].
type Database struct {
	// URL holds the login.
	URL, Name string
	Server    *PostgresServer
}

var sharedPostgres struct {
	once   sync.Once
	server *PostgresServer
	err    error
}

// Postgres returns a new, empty database of a server that all tests share. The first call starts it.
func Postgres(t testing.TB) Database {
	t.Helper()
	binary, shared := Binary(t, "postgres"), &sharedPostgres
	shared.once.Do(func() { shared.server, shared.err = startPostgres(binary, nil) })
	if shared.err != nil {
		t.Fatalf("cannot start PostgreSQL: %v", shared.err)
	}
	return shared.server.NewDatabase(t)
}

// OwnPostgres starts a server that the test may stop. Each setting is a line of postgresql.conf.
func OwnPostgres(t testing.TB, settings ...string) *PostgresServer {
	t.Helper()
	s, err := startPostgres(Binary(t, "postgres"), settings)
	if err != nil {
		t.Fatalf("cannot start PostgreSQL: %v", err)
	}
	t.Cleanup(func() {
		_ = s.commands.Close()
		_, _ = io.Copy(io.Discard, s.statuses) // until the script has ended
	})
	return s
}

// NewDatabase returns a new, empty database.
func (s *PostgresServer) NewDatabase(t testing.TB) Database {
	t.Helper()
	name := fmt.Sprintf("db%d", s.databases.Add(1))
	s.database("postgres").Exec(t, "CREATE DATABASE "+name)
	return s.database(name)
}

func (s *PostgresServer) database(name string) Database {
	url := fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", PostgresUser, PostgresPassword, s.Address, name)
	return Database{URL: url, Name: name, Server: s}
}

// Start starts a server that was stopped or crashed, and waits until it takes connections.
func (s *PostgresServer) Start() error { return s.control("start") }

// Stop ends all sessions, and shuts the server down cleanly.
func (s *PostgresServer) Stop() error { return s.control("stop -m fast") }

// Crash ends the server at once, so that it must recover from its log.
func (s *PostgresServer) Crash() error { return s.control("stop -m immediate") }

// Log returns what the server has logged.
func (s *PostgresServer) Log() string {
	log, _ := os.ReadFile(filepath.Join(s.dir, "log")) // it only adds to messages
	return string(log)
}

func (s *PostgresServer) control(command string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := fmt.Fprintln(s.commands, command); err != nil {
		return fmt.Errorf("pg_ctl %s: %w\n%s", command, err, s.Log())
	}
	if status, _ := s.statuses.ReadString('\n'); status != "0\n" {
		return fmt.Errorf("pg_ctl %s failed:\n%s", command, s.Log())
	}
	return nil
}

// Connect opens a session that lasts as long as the test.
func (d Database) Connect(t testing.TB) *pg.Conn {
	t.Helper()
	conn := Must(pg.Database{URL: d.URL}.Connect(t.Context()))(t)
	t.Cleanup(conn.Close)
	return conn
}

// Exec runs statements in a session of their own.
func (d Database) Exec(t testing.TB, statements string) {
	t.Helper()
	d.Rows(t, statements)
}

// Rows runs statements in a session of their own, and returns the last one's rows, each as in "1|text|NULL".
func (d Database) Rows(t testing.TB, statements string) (rows []string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute) // so that a cleanup may call this too
	defer cancel()
	conn := Must(pg.Database{URL: d.URL}.Connect(ctx))(t)
	defer conn.Close()
	results := Must(conn.Exec(ctx, statements).ReadAll())(t)
	for _, values := range results[len(results)-1].Rows {
		texts := make([]string, len(values))
		for i, v := range values {
			texts[i] = string(v)
			if v == nil {
				texts[i] = "NULL"
			}
		}
		rows = append(rows, strings.Join(texts, "|"))
	}
	return rows
}

func startPostgres(binary string, settings []string) (*PostgresServer, error) {
	dir, err := os.MkdirTemp("", "weir-postgres-")
	if err != nil {
		return nil, err
	}
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	programs, libraries, err := postgresPrograms(binary, dir)
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(address)
	cmd := exec.Command("sh", "-c", postgresScript, dir, programs)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "LD_LIBRARY_PATH=" + libraries, "USER=" + PostgresUser, "PASSWORD=" + PostgresPassword,
		"SETTINGS=" + postgresSettings + "port = " + port + "\n" + strings.Join(settings, "\n"),
	}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return nil, err
		}
	}
	statuses, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := untilExit(cmd); err != nil {
		return nil, err
	}
	commands, _ := lifelines.Load(cmd)
	s := &PostgresServer{Address: address, dir: dir, commands: commands.(io.WriteCloser), statuses: bufio.NewReader(statuses)}
	return s, s.Start()
}

// postgresPrograms returns the folders of the server's programs, and of the libraries that came with them.
// Other users cannot enter root's cache, so an installation in it is copied to dir.
func postgresPrograms(binary, dir string) (programs, libraries string, err error) {
	binary, err = filepath.EvalSymlinks(binary)
	if err != nil {
		return "", "", err
	}
	for _, source := range []string{"/weir/debian/postgres/", "/weir/conda/postgres/"} {
		cache, inside, isCached := strings.Cut(binary, source)
		if !isCached {
			continue
		}
		tree := cache + source
		if os.Geteuid() == 0 {
			const script = `cp -a "$0." "$1" && chown -hR "$2" "$1"`
			copied := filepath.Join(dir, "programs")
			if out, err := exec.Command("sh", "-c", script, tree, copied, fmt.Sprint(nobody)).CombinedOutput(); err != nil {
				return "", "", fmt.Errorf("%w: %s", err, out)
			}
			tree = copied
		}
		return filepath.Join(tree, filepath.Dir(inside)), filepath.Join(tree, "lib"), nil
	}
	return filepath.Dir(binary), "", nil
}
