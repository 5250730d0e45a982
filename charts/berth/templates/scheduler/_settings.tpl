{{/* The version of the cluster, such as 1.34.3, without any vendor's suffix. */}}
{{- define "berth.clusterVersion" -}}
{{- $version := .Capabilities.KubeVersion -}}
{{- regexFind "[0-9]+\\.[0-9]+\\.[0-9]+" $version.Version | default (printf "%s.%s.0" $version.Major $version.Minor) -}}
{{- end -}}

{{/* Prints "true" unless the scheduler is known to try every node for each pod. */}}
{{- define "berth.samples" -}}
{{- if or (not .Values.scheduler.enabled) (lt (int .Values.scheduler.percentageOfNodesToScore) 100) }}true{{ end -}}
{{- end -}}

{{/*
The first and the longest back-off of Berth's scheduler in seconds, as "FIRST,LONGEST", or nothing
for the scheduler's own. From 1.34, a back-off only puts a refused pod behind the other pods: an idle
scheduler tries it at once, and a failed bind starts from the first back-off again. An earlier
scheduler would make the pod sit the back-off out, as would one whose flags turn that feature off.
*/}}
{{- define "berth.schedulerBackoff" -}}
{{- $version := regexFind "[0-9]+\\.[0-9]+\\.[0-9]+" (.Values.scheduler.image.tag | toString) | default (include "berth.clusterVersion" .) -}}
{{- $gates := print (toJson .Values.scheduler.featureGates) (toJson .Values.scheduler.extraArgs) -}}
{{- $turnedOff := regexMatch "SchedulerPopFromBackoffQ(\":|=)false|--emulated-version" $gates -}}
{{- if and .Values.scheduler.enabled (semverCompare ">=1.34.0" $version) (not $turnedOff) }}1,60{{ end -}}
{{- end -}}
