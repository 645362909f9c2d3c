language: typescript
app: node scripts/cdk8s-app.js
# cdk8s empties this folder before it runs the app, so it must never be manifests/.
output: cdk8s.out
