package kafka

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/internal/warning"
)

// topics is the set that a source reads: some names, or all that match a pattern.
type topics struct {
	cfg   SourceConfig
	names []string
	// pattern is nil when there are names.
	pattern *regexp.Regexp
}

func newTopics(cfg SourceConfig) *topics {
	pattern, _ := compilePattern(cfg.TopicPattern) // Validate reports the fault
	return &topics{cfg: cfg, names: slices.Compact(slices.Sorted(slices.Values(cfg.Topics))), pattern: pattern}
}

// compilePattern matches whole names, as Kafka's own consumer does. It returns nil for no pattern.
func compilePattern(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, fmt.Errorf("topicPattern is not a regular expression such as orders-.*: %w", err)
	}
	return regexp.Compile("^(?:" + pattern + ")$")
}

// require refuses a stored split whose topic the settings no longer name.
func (t *topics) require(topic string) error {
	if slices.Contains(t.names, topic) || t.pattern != nil && t.pattern.MatchString(topic) {
		return nil
	}
	lacks := "topics lacks"
	if t.pattern != nil {
		lacks = "topicPattern does not match"
	}
	return fmt.Errorf("the job's state reads topic %s, which %s; put it back, "+
		"or give the source a new name and startFrom Committed", topic, lacks)
}

// describe returns the topics as they are now.
func (t *topics) describe(ctx context.Context, c connection, client *kgo.Client) ([]kmsg.MetadataResponseTopic, error) {
	if t.pattern != nil {
		return t.matching(ctx, c, client)
	}
	described := make([]kmsg.MetadataResponseTopic, len(t.names))
	for i, name := range t.names {
		var err error
		described[i], err = c.describe(ctx, client, name, time.Nanosecond)
		if err != nil {
			return nil, err
		}
	}
	return described, nil
}

func (t *topics) matching(ctx context.Context, c connection, client *kgo.Client) ([]kmsg.MetadataResponseTopic, error) {
	var found []kmsg.MetadataResponseTopic
	err := persist(ctx, func() error {
		all, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, client)
		if err != nil {
			return err
		}
		found = slices.DeleteFunc(all.Topics, func(topic kmsg.MetadataResponseTopic) bool {
			return topic.IsInternal || topic.Topic == nil || !t.pattern.MatchString(*topic.Topic)
		})
		for _, topic := range found {
			if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
				return fmt.Errorf("topic %s: %w", *topic.Topic, err)
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, c.explain("list the topics", err)
	case len(found) == 0 && t.cfg.StopAt != "":
		return nil, fmt.Errorf("no topic on %v matches topicPattern %q; it must match the whole name, "+
			"and the job needs the right to describe the topic", c, t.cfg.TopicPattern)
	case len(found) == 0:
		warning.Once("NoTopicMatches", t.cfg.TopicPattern, "No topic on %v matches topicPattern %q yet. "+
			"The pattern must match the whole name.", c, t.cfg.TopicPattern)
	}
	return found, nil
}
