package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/colinmarc/hdfs/v2"

	"github.com/weirstream/weir/internal/objstore"
)

var (
	errKerberos = errors.New("this HDFS wants a login with Kerberos, which Weir cannot do; use other storage")
	errColon    = errors.New("HDFS allows no ':' in a path")
)

// exceptionOf returns the name of the Java class that the server threw, without its package, and its message.
func exceptionOf(err error) (class, message string) {
	var remote hdfs.Error
	if !errors.As(err, &remote) {
		return "", ""
	}
	message, _, _ = strings.Cut(remote.Message(), "\n") // a stack trace follows
	return strings.TrimPrefix(path.Ext(remote.Exception()), "."), message
}

// isMissing also knows the exception where the client has not translated it.
func isMissing(err error) bool {
	class, _ := exceptionOf(err)
	return errors.Is(err, fs.ErrNotExist) || class == "FileNotFoundException"
}

// explain turns an error of the client into one that tells the user what to do.
func (c *cluster) explain(err error) error {
	if source, ok := errors.AsType[sourceError](err); ok {
		return source.cause
	}
	for _, ours := range []error{nil, objstore.ErrConflict, objstore.ErrPastEnd, errRevoked, context.Canceled} {
		if errors.Is(err, ours) {
			return err
		}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the store names the object
	}
	class, message := exceptionOf(err)
	switch {
	case isMissing(err):
		return objstore.ErrNotFound
	case strings.Contains(message, "SIMPLE authentication is not enabled"):
		return errKerberos
	case errors.Is(err, fs.ErrPermission), class == "AccessControlException":
		return fmt.Errorf("HDFS denied access to the user %q, or a part of that path is a file; "+
			"set HADOOP_USER_NAME, or let that user read and write there", c.options.User)
	case class == "ParentNotDirectoryException":
		return errors.New("a part of that path is a file; name a folder")
	case errors.Is(err, syscall.ENOTEMPTY), errors.Is(err, fs.ErrExist):
		return errors.New("a folder has that name, or a file that of its folder")
	case class == "InvalidPathException", errors.Is(err, fs.ErrInvalid):
		return fmt.Errorf("the path is not valid; %w", errColon)
	case class == "":
		return objstore.Unavailable(fmt.Sprintf("no answer from the HDFS NameNode at %s, or from its DataNodes (%v); "+
			"check that they are up, and that the port is the one for RPC, often 8020 or 9000", c.nameNodes(), err))
	case class == "SafeModeException", class == "RetriableException", class == "StandbyException",
		class == "NotReplicatedYetException", class == "IOException":
		return objstore.Unavailable(fmt.Sprintf("HDFS at %s cannot do that now: %.300q", c.nameNodes(), message))
	}
	return fmt.Errorf("HDFS at %s answered %s: %.300q", c.nameNodes(), class, message)
}
