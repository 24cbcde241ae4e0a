package pglog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/internal/pg"
	"github.com/weirstream/weir/stream"
	"github.com/weirstream/weir/worker/graph"
)

// Source reads the tables of one database through one slot. It is a [graph.Log].
type Source struct {
	Config
	name   string
	tables []*Table
	open   atomic.Pointer[reader]
}

var _ graph.Log = (*Source)(nil)

// NewSource returns a source without tables. The name is the one that it has in its job.
func NewSource(name string, config Config) *Source { return &Source{Config: config, name: name} }

// Add has a table read, and returns its index. It is called only while the job is defined.
func (s *Source) Add(t Table) int {
	s.tables = append(s.tables, &t)
	return len(s.tables) - 1
}

// Discover implements [stream.Source].
func (s *Source) Discover(context.Context, stream.Discovery) (stream.Listing, error) {
	return stream.Listing{Splits: []stream.Split{{Name: "log"}}, Endless: true}, nil
}

// Open implements [stream.Source].
func (s *Source) Open(ctx context.Context, split stream.Split) (stream.Reader[Event], error) {
	at, err := parsePosition(split.Position)
	if err != nil {
		return nil, err
	}
	r := newReader(ctx, s, graph.OpeningOf(ctx), at)
	s.open.Store(r)
	return r, nil
}

// Vet implements [graph.Log]. It changes nothing in the database.
func (s *Source) Vet(ctx context.Context, stored []byte) error {
	if len(s.tables) == 0 {
		return errors.New("the job reads none of its tables")
	}
	at, err := parsePosition(stored)
	if err != nil {
		return err
	}
	conn, err := s.connectAtStart(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := s.vetServer(ctx, conn); err != nil {
		return err
	}
	for _, t := range s.tables {
		if _, err := describe(ctx, conn, t); err != nil {
			return err
		}
	}
	if at.Slot == "" || s.Resnapshot {
		return nil
	}
	slot, err := lookUpSlot(ctx, conn, cmp.Or(s.chosenSlot(at), at.Slot))
	if err == nil && slot.misses(at) != "" {
		return slot.refusal(at)
	}
	return err
}

// connectAtStart waits a little for a server that is starting.
func (s *Source) connectAtStart(ctx context.Context) (*pg.Conn, error) {
	began := time.Now()
	for tries := 0; ; tries++ {
		conn, err := s.connect(ctx, "weir", false)
		mayWait := pg.MayPass(err) && time.Since(began) < pg.AtStart
		waited := mayWait && reconnecting.Pause(ctx, tries, err)
		if !waited {
			return conn, err
		}
	}
}

const serverFacts = `SELECT current_setting('server_version_num'), current_setting('wal_level'), pg_is_in_recovery(),
  quote_ident(current_user)`

func (s *Source) vetServer(ctx context.Context, conn *pg.Conn) error {
	const oldestVersion = 13_00_00
	found, err := conn.Query(ctx, serverFacts)
	if err != nil {
		return err
	}
	version, _ := strconv.Atoi(found[0][0]) // The server spelled it.
	level, isStandby, user := found[0][1], found[0][2] == "t", found[0][3]
	switch {
	case version < oldestVersion:
		return fmt.Errorf("%v is PostgreSQL %d, and change capture needs 13 or later", s.Database, version/1_00_00)
	case isStandby:
		return fmt.Errorf("%v is a standby; name the primary server", s.Database)
	case level != "logical":
		return fmt.Errorf("%v has wal_level = %s, so its log holds no rows; "+
			"run ALTER SYSTEM SET wal_level = logical, and restart the server", s.Database, level)
	}
	replication, err := s.connect(ctx, "weir", true)
	if pg.Code(err) == insufficientPrivilege {
		return fmt.Errorf("%w; run ALTER ROLE %s REPLICATION", err, user)
	}
	replication.Close()
	return err
}

// The SQLSTATEs that are told apart.
const (
	insufficientPrivilege = "42501"
	undefinedColumn       = "42703"
	undefinedObject       = "42704"
	undefinedTable        = "42P01"
	objectInUse           = "55006"
)

// A job that is held up reads nothing for as long as that lasts, so the server must not give up on it.
const noTimeouts = "SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET wal_sender_timeout = 0"

func (s *Source) connect(ctx context.Context, application string, forReplication bool) (*pg.Conn, error) {
	config, err := s.Database.Config()
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["application_name"] = application
	delete(config.RuntimeParams, "replication")
	if forReplication {
		config.RuntimeParams["replication"] = "database"
	}
	conn, err := s.Database.ConnectWith(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := conn.Run(ctx, noTimeouts); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// Retain implements [graph.Log].
func (s *Source) Retain(positions [][]byte) {
	var oldest lsn
	for _, stored := range positions {
		// A checkpoint from before there was a slot needs none of the log, and nor does one of another source.
		if at, err := parsePosition(stored); err == nil && at.Slot != "" {
			oldest = min(cmp.Or(oldest, at.LSN), at.LSN)
		}
	}
	if r := s.open.Load(); r != nil {
		r.retained.Store(uint64(oldest))
	}
}

// Lag implements [graph.Log].
func (s *Source) Lag() (bytes int64, known bool) {
	r := s.open.Load()
	if r == nil {
		return 0, false
	}
	bytes = r.lag.Load()
	return bytes, bytes >= 0
}
