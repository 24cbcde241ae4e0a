package planner

import (
	"slices"
	"time"

	"github.com/weirstream/weir/sql/syntax"
)

// optionHints returns the options that a table's hints give it.
func (p *planner) optionHints(hints []syntax.Hint) (options []syntax.Option) {
	for _, h := range p.hintsNamed("OPTIONS", hints) {
		options = append(options, h.Options...)
	}
	return options
}

// hintsNamed returns the hints of one name, whose options must all have keys, and warns of the others.
func (p *planner) hintsNamed(name string, hints []syntax.Hint) []syntax.Hint {
	named, others := partition(hints, func(h syntax.Hint) bool { return h.Name == name })
	for _, h := range others {
		p.warn(h.Pos, "the hint %s has no effect here", h.Name)
	}
	for _, h := range named {
		if len(h.Options) == 0 || slices.ContainsFunc(h.Options, func(o syntax.Option) bool { return o.Key == "" }) {
			h.Fail("write this hint as %s('key' = 'value', ...)", name)
		}
	}
	return named
}

// stateTTLs has how long a SELECT's joins and aggregate keep what they have of each table.
type stateTTLs []stateTTL

type stateTTL struct {
	table syntax.Ident
	ttl   time.Duration
}

func (p *planner) stateTTLs(hints []syntax.Hint) (ttls stateTTLs) {
	for _, h := range p.hintsNamed("STATE_TTL", hints) {
		for _, option := range h.Options {
			ttl, err := parseDuration(option.Value)
			if err != nil {
				option.Fail("%q is no TTL: %v", option.Value, err)
			}
			ttls = append(ttls, stateTTL{syntax.Ident{Pos: option.Pos, Name: option.Key}, ttl})
		}
	}
	return ttls
}

func (ttls stateTTLs) checkUsed(fields []field) {
	names := mapped(fields, func(f field) string { return f.table })
	for _, t := range ttls {
		if !slices.Contains(names, t.table.Name) {
			t.table.Fail("STATE_TTL names %q, which is no table of this FROM%s", t.table.Name, hint(t.table.Name, names))
		}
	}
}

// ttlFor returns the hint's TTL if the fields are all of one table that has one, and otherwise the session's.
func (p *planner) ttlFor(ttls stateTTLs, fields []field) time.Duration {
	for _, t := range ttls {
		if len(fields) > 0 && !slices.ContainsFunc(fields, func(f field) bool { return f.table != t.table.Name }) {
			return t.ttl
		}
	}
	return p.settings.ttl
}
