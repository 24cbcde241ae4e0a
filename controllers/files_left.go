package controllers

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/weirstream/weir/api/v1alpha1"
	"github.com/weirstream/weir/controllers/internal/rollout"
)

// filesLeftLabel names the namespace that a record of files left in storage is about.
const filesLeftLabel = "weirstream.io/files-left"

// leaveFiles tells that an object goes although its files could not be deleted. Call it before removing the finalizer.
// An Event goes with its namespace, so the folder is also written into a ConfigMap in the operator's.
func (k kube) leaveFiles(ctx context.Context, object client.Object, location, cause string) error {
	message := howToDelete(object, location) + " " + cause
	err := k.recordFilesLeft(ctx, object, rollout.Clip(message))
	if refusal(err) || apierrors.IsRequestEntityTooLargeError(err) {
		// Better than holding the object for ever.
		log.FromContext(ctx).Error(err, "Only this log tells of the files that are left")
	} else if err != nil {
		return err
	}
	k.announce(object, true, "FilesLeft", message)
	log.FromContext(ctx).Info(message)
	k.filesLeft.Add(1)
	return nil
}

// howToDelete gives the whole command, since the object that knew the details is about to go.
func howToDelete(object client.Object, location string) string {
	command, where := "weir state delete", ""
	if job, isJob := object.(*v1alpha1.StreamJob); isJob {
		command += " --job"
		if endpoint := job.Spec.Checkpoint.Storage.Endpoint; endpoint != "" {
			where = " at " + endpoint
		}
	}
	quoted := "'" + strings.ReplaceAll(location, "'", `'\''`) + "'"
	return fmt.Sprintf("Files%s were not deleted; remove them with `%s %s`.", where, command, quoted)
}

func (k kube) recordFilesLeft(ctx context.Context, object client.Object, message string) error {
	entry := map[string]string{string(object.GetUID()): object.GetName() + ": " + message}
	record := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: k.home,
			Name:      "weir-files-left-" + object.GetNamespace(),
			Labels:    map[string]string{filesLeftLabel: object.GetNamespace()},
		},
		Data: entry,
	}
	if err := k.client.Create(ctx, record); !apierrors.IsAlreadyExists(err) {
		return err
	}
	patch, err := json.Marshal(map[string]map[string]string{"data": entry})
	if err != nil {
		return err
	}
	return k.client.Patch(ctx, record, client.RawPatch(types.MergePatchType, patch))
}
