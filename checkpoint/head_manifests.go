package checkpoint

import "context"

// Manifests returns the retained and the pinned checkpoints, oldest first.
func (h *Head) Manifests(ctx context.Context) ([]*Manifest, error) {
	var manifests []*Manifest
	for _, e := range h.record.Checkpoints {
		m, err := h.folder.loadManifest(ctx, e.Manifest)
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, m)
	}
	return manifests, nil
}
