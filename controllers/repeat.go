package controllers

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// repeat has the leader do a chore again and again. An error is logged with its consequence, once while it lasts.
func repeat(period time.Duration, consequence string, chore func(context.Context) error) manager.RunnableFunc {
	return func(ctx context.Context) error {
		logged := ""
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			limited, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			switch err := chore(limited); {
			case err == nil || ctx.Err() != nil:
				logged = ""
			case err.Error() != logged:
				logged = err.Error()
				log.FromContext(ctx).Error(err, consequence)
			}
		}, period)
		return nil
	}
}
