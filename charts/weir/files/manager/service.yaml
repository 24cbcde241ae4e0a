apiVersion: v1
kind: Service
metadata:
  name: weir-operator
  labels: &labels
    app.kubernetes.io/name: weir
    app.kubernetes.io/component: operator
spec:
  selector: *labels
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
    - {name: webhook, port: 443, targetPort: webhook}
