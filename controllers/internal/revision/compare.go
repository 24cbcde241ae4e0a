package revision

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/weirstream/weir/api/v1alpha1"
)

// Image is the one that the revision's workers run.
func (r *Revision) Image() string { return r.Pod.Spec.Containers[0].Image }

// OtherSettings names the settings, such as worker.logLevel, in which two revisions of one spec differ.
// Those that take effect without a new revision do not count.
func (r *Revision) OtherSettings(other *Revision) ([]string, error) {
	ours, err := r.frozenSettings()
	if err != nil {
		return nil, err
	}
	theirs, err := other.frozenSettings()
	if err != nil {
		return nil, err
	}
	all := maps.Clone(ours)
	maps.Copy(all, theirs)
	same := func(name string) bool { return reflect.DeepEqual(ours[name], theirs[name]) }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), same), nil
}

// frozenSettings returns the plain value of each setting that the operator's defaults can put into a revision.
func (r *Revision) frozenSettings() (map[string]any, error) {
	spec := v1alpha1.StreamJobSpec{State: r.Spec.State, Checkpoint: r.Spec.Checkpoint, Worker: r.Spec.Worker}
	spec.Checkpoint.DeletionPolicy = ""
	sections, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
	settings := map[string]any{}
	for section, content := range sections {
		fields, _ := content.(map[string]any)
		for name, value := range fields {
			settings[section+"."+name] = value
		}
	}
	return settings, err
}

// Renewed returns the revision under an ID of its own, to replace one that was made from the same spec.
// The ID holds the time, so that none comes twice when the operator's image or defaults go back and forth.
func (r *Revision) Renewed(now time.Time) *Revision {
	next := *r
	next.ID = r.ID + "-" + strconv.FormatInt(now.UnixMilli(), 36)
	next.Config.Revision = next.ID
	return &next
}
