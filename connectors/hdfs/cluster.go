package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os/user"
	"strings"
	"sync"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/objstore/rest"
)

const defaultPort = "8020"

// An address is the authority of a URL, and how to read it.
type address struct {
	root string
	objstore.HDFSConfig
}

// A cluster keeps the connection to the NameNode that all stores with one address share.
type cluster struct {
	options hdfs.ClientOptions

	mu      sync.Mutex
	current *connection
}

// A connection is replaced when it fails, since its client would refuse all calls for some seconds.
// It is closed when its last user is done.
type connection struct {
	client *hdfs.Client
	users  int
}

func newCluster(at address) (*cluster, error) {
	conf, err := loadConf(at.ConfDir)
	if err != nil {
		return nil, err
	}
	options := hdfs.ClientOptionsFromConf(conf)
	if options.KerberosClient != nil {
		return nil, errKerberos
	}
	options.Addresses = conf.NamenodesForNameservice(at.root)
	if _, _, err := net.SplitHostPort(at.root); err == nil {
		options.Addresses = []string{at.root}
	} else if options.Addresses == nil {
		options.Addresses = []string{at.root + ":" + defaultPort}
	}
	options.User = at.User
	if options.User == "" {
		options.User = ownName()
	}
	options.NamenodeDialFunc, options.DatanodeDialFunc = objstore.Dial, objstore.Dial
	return &cluster{options: options}, nil
}

func loadConf(dir string) (hadoopconf.HadoopConf, error) {
	if dir == "" {
		return nil, nil
	}
	conf, err := hadoopconf.Load(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read Hadoop's configuration in HADOOP_CONF_DIR: %s", err.Error()) // not a missing object
	}
	if conf == nil {
		return nil, fmt.Errorf("HADOOP_CONF_DIR names %s, which holds neither core-site.xml nor hdfs-site.xml", dir)
	}
	return conf, nil
}

// ownName is "weir" in a container whose user has no name.
func ownName() string {
	var name string
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return cmp.Or(name, "weir")
}

// do calls use, and again a few times while HDFS is unavailable. A call to HDFS that has begun cannot
// be cancelled, but ends when its connection stalls.
func (c *cluster) do(ctx context.Context, use func(*hdfs.Client) error) error {
	return rest.Retry(ctx, func() error { return c.once(ctx, use) })
}

func (c *cluster) once(ctx context.Context, use func(*hdfs.Client) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	conn, err := c.acquire()
	if err != nil {
		return c.explain(err)
	}
	err = c.explain(use(conn.client))
	c.release(conn, errors.Is(err, objstore.ErrUnavailable))
	return err
}

func (c *cluster) acquire() (*connection, error) {
	if conn := c.share(nil); conn != nil {
		return conn, nil
	}
	// Each caller connects by itself, so that none waits for the failures of the others in turn.
	client, err := hdfs.NewClient(c.options)
	if err != nil {
		return nil, err
	}
	// The client keeps the answer without a lock, so it must have it before it is shared.
	if _, err := client.ServerDefaults(); err != nil {
		_ = client.Close() // the first error is the one that matters
		return nil, err
	}
	conn := c.share(&connection{client: client})
	if conn.client != client {
		_ = client.Close() // another caller was faster
	}
	return conn, nil
}

// share returns the current connection, which is the one offered if there was none.
func (c *cluster) share(offered *connection) *connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = cmp.Or(c.current, offered)
	if c.current != nil {
		c.current.users++
	}
	return c.current
}

func (c *cluster) release(conn *connection, failed bool) {
	c.mu.Lock()
	if failed && c.current == conn {
		c.current = nil
	}
	conn.users--
	unused := conn.users == 0 && c.current != conn
	c.mu.Unlock()
	if unused {
		_ = conn.client.Close() // it is broken already
	}
}

func (c *cluster) nameNodes() string { return strings.Join(c.options.Addresses, " or ") }
