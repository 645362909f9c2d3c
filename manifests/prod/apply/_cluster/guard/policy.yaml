# Written by trueup. Do not edit or revert it: change the policy, or run trueup undo.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: trueup
spec:
  failurePolicy: Fail
  matchConditions:
    - expression: has(request.options.fieldManager) && request.options.fieldManager in ['argocd-controller', 'kustomize-controller']
      name: by-a-gitops-controller
    - expression: |-
        has(object.metadata.annotations) && 'trueup/revision' in object.metadata.annotations && 'trueup/object' in object.metadata.annotations
          && object.metadata.annotations['trueup/object'].endsWith('/' + object.metadata.name) && !('trueup/unguarded' in object.metadata.annotations)
      name: with-our-annotations
  matchConstraints:
    resourceRules:
      - apiGroups:
          - "*"
        apiVersions:
          - "*"
        operations:
          - UPDATE
        resources:
          - "*"
  validations:
    - expression: variables.isExempt || !variables.isTaken
      message: "another app deploys this object now. Nothing is lost: run trueup snapshot and trueup synth."
      reason: Forbidden
    - expression: "variables.isExempt || !variables.changes || variables.revision > (variables.wasReplaced ? 1 : variables.oldRevision)"
      message: "this revision, or a later one, has been applied already, and is not applied twice. Nothing is lost: run trueup snapshot and trueup synth."
      reason: Forbidden
    - expression: variables.isExempt || !variables.changes || variables.revision <= variables.oldRevision || variables.isAsReviewed
      message: "the object has changed since this correction was reviewed. Nothing is lost: run trueup snapshot and trueup synth."
      reason: Forbidden
    - expression: variables.isExempt || !variables.loses
      message: this sync would take a label or an annotation from the object. Run trueup verify to see which.
      reason: Forbidden
  variables:
    - expression: "has(object.metadata.labels) ? object.metadata.labels : {}"
      name: labels
    - expression: "has(oldObject.metadata.labels) ? oldObject.metadata.labels : {}"
      name: oldLabels
    - expression: object.metadata.annotations
      name: annotations
    - expression: "has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {}"
      name: oldAnnotations
    - expression: "has(object.metadata.managedFields) ? object.metadata.managedFields : []"
      name: managers
    - expression: "has(oldObject.metadata.managedFields) ? oldObject.metadata.managedFields : []"
      name: oldManagers
    - expression: |-
        request.options.fieldManager == 'argocd-controller' && !('argocd.argoproj.io/tracking-id' in variables.annotations) ? ('app.kubernetes.io/instance' in variables.labels ? variables.labels['app.kubernetes.io/instance'] : '')
          : request.options.fieldManager == 'kustomize-controller' ? ('kustomize.toolkit.fluxcd.io/name' in variables.labels ? variables.labels['kustomize.toolkit.fluxcd.io/name'] : '')
          : ('argocd.argoproj.io/tracking-id' in variables.annotations ? variables.annotations['argocd.argoproj.io/tracking-id'] : '').split(':')[0]
      name: app
    - expression: |-
        request.options.fieldManager == 'kustomize-controller' ? ('kustomize.toolkit.fluxcd.io/name' in variables.oldLabels ? variables.oldLabels['kustomize.toolkit.fluxcd.io/name'] : '')
          : ('argocd.argoproj.io/tracking-id' in variables.oldAnnotations ? variables.oldAnnotations['argocd.argoproj.io/tracking-id'] : '').split(':')[0]
      name: oldApp
    - expression: |-
        variables.app.matches('(^|_)trueup[.]') || [].exists(name, variables.app == name || variables.app.endsWith('_' + name))
          || (!variables.managers.exists(m, m.manager == request.options.fieldManager && m.operation == 'Update') && (variables.app == ''))
      name: isOurs
    - expression: |-
        variables.oldApp.matches('(^|_)trueup[.]') || [].exists(name, variables.oldApp == name || variables.oldApp.endsWith('_' + name))
          || (!variables.oldManagers.exists(m, m.manager == request.options.fieldManager && m.operation == 'Update') && (variables.oldApp == ''))
      name: wasOurs
    - expression: "!variables.wasOurs && variables.oldManagers.exists(m, m.manager == request.options.fieldManager)"
      name: isTaken
    - expression: |-
        !variables.isOurs || (request.kind.kind == 'PersistentVolume'
          && object.spec.persistentVolumeReclaimPolicy == 'Retain' && oldObject.spec.persistentVolumeReclaimPolicy != 'Retain')
      name: isExempt
    - expression: int(variables.annotations['trueup/revision'].split('-')[0])
      name: revision
    - expression: |-
        ('trueup/object' in variables.oldAnnotations ? variables.oldAnnotations['trueup/object'] : '') == variables.annotations['trueup/object']
          ? int(('trueup/revision' in variables.oldAnnotations ? variables.oldAnnotations['trueup/revision'] : '0').split('-')[0]) : 0
      name: oldRevision
    - expression: "('trueup/reviewed' in variables.annotations ? variables.annotations['trueup/reviewed'] : '').split('\\n').filter(line, line.startsWith(string(variables.oldRevision) + ' '))"
      name: lines
    - expression: |-
        variables.oldRevision == 0 && !('kubectl.kubernetes.io/last-applied-configuration' in variables.oldAnnotations)
          && variables.oldManagers.exists(m, m.manager == request.options.fieldManager && m.operation == 'Apply')
      name: wasReplaced
    - expression: variables.oldManagers.exists(m, has(m.subresource) && m.subresource == 'scale')
      name: wasScaled
    - expression: |-
        size(variables.lines) > 0 && variables.lines.map(line, line.split(' ', 3)).all(words,
          [words[1].split('/').map(step, step.replace('~1', '/').replace('~2', ' ').replace('~0', '~'))].all(p,
          [[dyn(oldObject), dyn(object)]
          .map(v, size(p) <= 1 ? v : type(v) == map && p[1] in v ? v[p[1]] : type(v) == list && int(p[1]) < size(v) ? v[int(p[1])] : null)
          .map(v, size(p) <= 2 ? v : type(v) == map && p[2] in v ? v[p[2]] : type(v) == list && int(p[2]) < size(v) ? v[int(p[2])] : null)
          .map(v, size(p) <= 3 ? v : type(v) == map && p[3] in v ? v[p[3]] : type(v) == list && int(p[3]) < size(v) ? v[int(p[3])] : null)
          .map(v, size(p) <= 4 ? v : type(v) == map && p[4] in v ? v[p[4]] : type(v) == list && int(p[4]) < size(v) ? v[int(p[4])] : null)
          .map(v, size(p) <= 5 ? v : type(v) == map && p[5] in v ? v[p[5]] : type(v) == list && int(p[5]) < size(v) ? v[int(p[5])] : null)
          .map(v, size(p) <= 6 ? v : type(v) == map && p[6] in v ? v[p[6]] : type(v) == list && int(p[6]) < size(v) ? v[int(p[6])] : null)
          .map(v, size(p) <= 7 ? v : type(v) == map && p[7] in v ? v[p[7]] : type(v) == list && int(p[7]) < size(v) ? v[int(p[7])] : null)
          .map(v, size(p) <= 8 ? v : type(v) == map && p[8] in v ? v[p[8]] : type(v) == list && int(p[8]) < size(v) ? v[int(p[8])] : null)
          .map(v, size(p) <= 9 ? v : type(v) == map && p[9] in v ? v[p[9]] : type(v) == list && int(p[9]) < size(v) ? v[int(p[9])] : null)
          .map(v, size(p) <= 10 ? v : type(v) == map && p[10] in v ? v[p[10]] : type(v) == list && int(p[10]) < size(v) ? v[int(p[10])] : null)
          .map(v, size(p) <= 11 ? v : type(v) == map && p[11] in v ? v[p[11]] : type(v) == list && int(p[11]) < size(v) ? v[int(p[11])] : null)
          .map(v, size(p) <= 12 ? v : type(v) == map && p[12] in v ? v[p[12]] : type(v) == list && int(p[12]) < size(v) ? v[int(p[12])] : null)
          .map(v, size(p) <= 13 ? v : type(v) == map && p[13] in v ? v[p[13]] : type(v) == list && int(p[13]) < size(v) ? v[int(p[13])] : null)
          .map(v, size(p) <= 14 ? v : type(v) == map && p[14] in v ? v[p[14]] : type(v) == list && int(p[14]) < size(v) ? v[int(p[14])] : null)
          ].all(both, [words[2].substring(1)].all(text,
            words[2] == '~' ? both[0] == both[1]
            : words[2] == '-' || both[0] == null ? words[2] == '-' && both[0] == null
            : words[2] == '+' ? true
            : words[2].startsWith('!') ? (type(both[0]) == map
              ? both[0].all(key, key.replace('~', '~0').replace('/', '~1').replace(' ', '~2') in text.split('/') || (both[1] != null && key in both[1] && both[1][key] == both[0][key]))
              : both[0].all(entry, (both[1] != null && entry in both[1]) || text.split('/').exists(i, i != '' && int(i) < size(both[0]) && both[0][int(i)] == entry)))
            : words[2].startsWith('#') ? string(type(both[0]) == map ? size(both[0].filter(key, both[0][key] != null)) : size(both[0])) == text
            : words[2].startsWith('=') ? string(both[0]).replace('\\', '\\\\').replace('\n', '\\n') == text
            : string(both[0]) == text.split(',')[0] || (!text.endsWith(',') && (variables.wasScaled || string(oldObject.spec.replicas) != text.split(',')[1]))))))
      name: isAsReviewed
    - expression: |-
        variables.oldLabels.filter(key, !(key.startsWith('kustomize.toolkit.fluxcd.io/') || variables.oldLabels[key].startsWith('trueup.'))).filter(key, !(key in variables.labels)
          || (key == 'app.kubernetes.io/instance' && variables.labels[key] != variables.oldLabels[key]))
      name: lostLabels
    - expression: variables.oldAnnotations.filter(key, !(key.matches('^(trueup|argocd[.]argoproj[.]io|kustomize[.]toolkit[.]fluxcd[.]io)/') || key == 'kubectl.kubernetes.io/last-applied-configuration')).filter(key, !(key in variables.annotations))
      name: lostAnnotations
    - expression: |-
        variables.lostLabels.exists(key, !variables.lines.exists(line, line.contains(' /metadata/labels/' + key.replace('/', '~1') + ' ') && !line.endsWith(' ~')))
          || variables.lostAnnotations.exists(key, !variables.lines.exists(line, line.contains(' /metadata/annotations/' + key.replace('/', '~1') + ' ') && !line.endsWith(' ~')))
      name: loses
    - expression: |-
        size(variables.lostLabels) + size(variables.lostAnnotations) > 0
          || object.exists(key, !(key in ['metadata', 'status']) && !(key in oldObject && oldObject[key] == object[key]))
          || oldObject.exists(key, key != 'status' && !(key in object))
          || variables.labels.filter(key, !(key.startsWith('kustomize.toolkit.fluxcd.io/') || variables.labels[key].startsWith('trueup.'))).exists(key, !(key in variables.oldLabels && variables.oldLabels[key] == variables.labels[key]))
          || variables.annotations.filter(key, !(key.matches('^(trueup|argocd[.]argoproj[.]io|kustomize[.]toolkit[.]fluxcd[.]io)/') || key == 'kubectl.kubernetes.io/last-applied-configuration')).exists(key, !(key in variables.oldAnnotations && variables.oldAnnotations[key] == variables.annotations[key]))
      name: changes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: trueup
spec:
  policyName: trueup
  validationActions:
    - Deny
