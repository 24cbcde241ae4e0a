// Package capture_test runs jobs that read PostgreSQL's changes as real processes, on a real server.
package capture_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/internal/testenv"
)

const (
	tables = `CREATE TABLE branches (id int PRIMARY KEY, region text NOT NULL);
CREATE TABLE accounts (id bigint PRIMARY KEY, branch int NOT NULL, balance numeric(12, 2) NOT NULL);
CREATE TABLE regions (region text PRIMARY KEY, total numeric NOT NULL, accounts bigint NOT NULL)`
	theQuery = `SELECT region, sum(balance)::numeric(20, 2), count(*)
FROM accounts JOIN branches ON branch = branches.id GROUP BY region ORDER BY region`
	theResult = "SELECT region, total::numeric(20, 2), accounts FROM regions ORDER BY region"
	theTotal  = "SELECT sum(total)::numeric(20, 2), sum(accounts) FROM regions"

	branches = 50
	// Each account starts with this balance.
	opening = 100
)

// bank is a database whose transactions change neither the money in it nor the number of accounts.
type bank struct {
	testenv.Database
	accounts int
}

func newBank(t testing.TB, server *testenv.PostgresServer, accounts int) bank {
	b := bank{server.NewDatabase(t), accounts}
	b.Exec(t, tables+fmt.Sprintf(`;
		INSERT INTO branches SELECT i, 'region ' || i %% 7 FROM generate_series(0, %[1]d - 1) i;
		INSERT INTO accounts SELECT i, i %% %[1]d, %d FROM generate_series(0, %d - 1) i`, branches, opening, accounts))
	return b
}

func (b bank) total() string { return fmt.Sprintf("%d.00|%d", opening*b.accounts, b.accounts) }

// transaction returns a random one. Most are transfers, and the others need the join to be right in between.
func (b bank) transaction(random *rand.Rand) string {
	from, to := random.IntN(b.accounts), random.IntN(b.accounts)
	branchOf := fmt.Sprintf("(SELECT branch FROM accounts WHERE id = %d)", from)
	switch random.IntN(100) {
	case 0, 1, 2:
		return fmt.Sprintf("UPDATE branches SET region = 'region %d' WHERE id = %s", random.IntN(9), branchOf)
	case 3, 4, 5:
		return fmt.Sprintf("UPDATE accounts SET branch = %s WHERE id = %d", branchOf, to)
	case 6, 7, 8:
		return fmt.Sprintf(`WITH closed AS (DELETE FROM accounts WHERE id = %d RETURNING *)
			INSERT INTO accounts SELECT -1, branch, balance FROM closed; UPDATE accounts SET id = %[1]d WHERE id = -1`, from)
	case 9:
		return fmt.Sprintf(`UPDATE branches SET id = -1 - id WHERE id = %[1]s;
			UPDATE accounts SET branch = -1 - branch WHERE branch = %[1]s`, branchOf)
	}
	return fmt.Sprintf(`UPDATE accounts SET balance = balance - %[1]d / 100.0 WHERE id = %d;
		UPDATE accounts SET balance = balance + %[1]d / 100.0 WHERE id = %[3]d`, random.IntN(10_000), from, to)
}

// repeat calls use over and over, through restarts of the server. What it returns stops that, and counts the calls.
func (b bank) repeat(t *testing.T, pause time.Duration, use func(context.Context, *pg.Conn) error) (stop func() int64) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	var calls atomic.Int64
	running.Go(func() {
		var conn *pg.Conn
		defer func() { conn.Close() }()
		for ; ctx.Err() == nil; time.Sleep(pause) {
			var err error
			if conn == nil {
				conn, err = pg.Database{URL: b.URL}.Connect(context.Background())
			}
			if err == nil {
				err = use(context.Background(), conn)
			}
			if err == nil {
				calls.Add(1)
				continue
			}
			if !pg.MayPass(err) {
				t.Error(err)
				return
			}
			conn.Close()
			conn = nil
		}
	})
	stop = func() int64 {
		cancel()
		running.Wait()
		return calls.Load()
	}
	t.Cleanup(func() { stop() })
	return stop
}
