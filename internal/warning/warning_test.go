package warning

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func listen(t *testing.T) (*Log, *[]string) {
	var told []string
	log := Open(func(w Warning) { told = append(told, w.Message) })
	t.Cleanup(log.Close)
	return log, &told
}

func TestOnlyRecurringWarningsReturn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, told := listen(t)
		for second := 0; second < 90; second += 30 {
			Once("Replaced", "a.csv", "a at %d", second)
			Once("Replaced", "b.csv", "b at %d", second)
			Recurring("Late", "in", "late at %d", second)
			time.Sleep(30 * time.Second)
		}
		if want := []string{"a at 0", "b at 0", "late at 0", "late at 60"}; !slices.Equal(*told, want) {
			t.Errorf("told %q, want %q", *told, want)
		}
	})
}

func TestAFloodIsCutShortAndSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, told := listen(t)
		for minute := 1; minute <= 5; minute++ {
			for file := range 1000 {
				Once("Replaced", strconv.Itoa(file), "File %d was replaced.", file)
			}
			if len(*told) != minute*mostOfAKind || !strings.Contains((*told)[len(*told)-1], "left out") {
				t.Fatalf("in minute %d, told %q", minute, *told)
			}
			time.Sleep(period)
		}
		Once("Late", "in", "Another kind.")
		if latest := log.Latest(); len(latest) != kept || latest[kept-1].Reason != "Late" {
			t.Errorf("the log holds %v", latest)
		}
	})
}

func TestEveryOpenLogRemembersAndOneTells(t *testing.T) {
	older, toldOlder := listen(t)
	_, toldNewer := listen(t)
	Once("Late", "in", "Late.")
	if len(older.Latest()) != 1 || len(*toldOlder) != 0 || len(*toldNewer) != 1 {
		t.Errorf("the older log holds %v and told %q; the newer told %q", older.Latest(), *toldOlder, *toldNewer)
	}
}
