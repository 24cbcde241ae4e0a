package iceberg

import (
	"testing"

	"github.com/weirstream/weir/internal/objstore"
	"github.com/weirstream/weir/internal/testenv"
)

func TestATableOnAzureIsReachedInItsOwnAccount(t *testing.T) {
	var got objstore.AzureConfig
	objstore.Register("az", objstore.Driver{
		CheckRoot: func(string) error { return nil },
		Open: func(_ objstore.Place, config objstore.Config) (objstore.Backend, error) {
			got = config.Azure
			return nil, nil
		},
	})
	const own = "AccountName=lake;AccountKey=aHVzaA=="
	for given, want := range map[objstore.AzureConfig]objstore.AzureConfig{
		{Account: "checkpoints", ClientID: "app"}:                   {Account: "lake", ClientID: "app"},
		{ConnectionString: "AccountName=lake2;AccountKey=aHVzaA=="}: {Account: "lake"},
		{ConnectionString: own}:                                     {Account: "lake", ConnectionString: own},
	} {
		_, _, err := storage{objstore.Config{Azure: given}}.open("abfss://tables@lake.dfs.core.windows.net/t/data/a.parquet")
		if testenv.Check(t, err); got != want {
			t.Errorf("with %+v: got %+v, want %+v", given, got, want)
		}
	}
}
