# Detection only: OPA names the objects, and corrects nothing.
package databases

volumes := {volume.metadata.name: volume | some volume in input.items; volume.kind == "PersistentVolume"}

selected(object, kind) if {
	object.kind == kind
	object.metadata.labels.tier == "database"
}

tolerates(statefulset) if {
	some toleration in statefulset.spec.template.spec.tolerations
	toleration.key == "maintenance"
}

broken contains claim.spec.volumeName if {
	some claim in input.items
	selected(claim, "PersistentVolumeClaim")
	volumes[claim.spec.volumeName].spec.persistentVolumeReclaimPolicy != "Retain"
}

broken contains statefulset.metadata.name if {
	some statefulset in input.items
	selected(statefulset, "StatefulSet")
	some container in statefulset.spec.template.spec.containers
	container.name == "agent"
	container.image != "registry.example.com/agent:2.0"
}

broken contains statefulset.metadata.name if {
	some statefulset in input.items
	selected(statefulset, "StatefulSet")
	not tolerates(statefulset)
}
