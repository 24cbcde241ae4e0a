package manual_test

import (
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/testenv"
	"github.com/weirstream/weir/sql"
	"github.com/weirstream/weir/sql/syntax"
	"github.com/weirstream/weir/table"
	"github.com/weirstream/weir/test/internal/manual"
)

// sql plans a block with the tables and views of the page's earlier blocks, which it may declare anew.
func (r *reader) sql(t *testing.T, b manual.Block) {
	r.save(t, b)
	if r.session == nil {
		r.session = sql.NewSession(sql.Options{})
	}
	for _, statement := range testenv.Must(syntax.Parse(b.At, b.Text))(t) {
		switch command := statement.Command.(type) {
		case *syntax.CreateTable:
			r.forget(t, "TABLE", command.Creation)
		case *syntax.CreateView:
			r.forget(t, "VIEW", command.Creation)
		}
		testenv.Must(r.session.Execute(statement))(t)
	}
	if job := testenv.Must(r.session.Job())(t); job != nil {
		testenv.Must(table.Graph(job.Plan))(t)
	}
	warnings := r.session.Warnings()
	if saysSo := strings.Contains(b.Text, "gives a warning"); saysSo != (warnings != nil) {
		t.Errorf("the block says that it gives a warning: %t, and it gives %q", saysSo, warnings)
	}
}

func (r *reader) forget(t *testing.T, what string, created syntax.Creation) {
	if isInCatalog := len(created.Name) == 3; isInCatalog {
		return
	}
	drop := &syntax.Drop{What: what, Name: created.Name, Temporary: created.Temporary, IfExists: true}
	testenv.Must(r.session.Execute(syntax.Statement{Command: drop}))(t)
}
