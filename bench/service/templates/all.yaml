{{ include "library.deployment" . }}
---
{{ include "library.service" . }}
