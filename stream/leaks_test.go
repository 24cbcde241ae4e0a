package stream_test

import (
	"testing"

	"github.com/weirstream/weir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.RunWithoutLeaks(m) }
