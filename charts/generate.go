// Package charts holds the Helm chart. A chart cannot read outside its folder, so `make generate`
// copies the manifests of config/ into weir/files, and the templates only adjust them.
package charts

//go:generate sh -c "rm -rf weir/files && mkdir weir/files && cp -R ../config/crd ../config/rbac ../config/manager ../config/prometheus ../config/grafana weir/files"
//go:generate sh -c "cd weir/files && rm */kustomization.yaml manager/defaults.yaml prometheus/alerts_test.yaml"
