{{/*
The host folder through which the plugin sees one configured disk. It is the folder above the mount
point where that is safe, so that a disk mounted or unmounted later shows in the container.
It is empty for a disk that is named by its device, which the plugin finds in /sys.
*/}}
{{- define "berth.diskFolder" -}}
{{- $path := clean .path -}}
{{- $imageFolders := list "/" "/var" "/var/lib" "/usr" "/etc" "/run" -}}
{{- if and (hasPrefix "/dev/" $path) .storageClasses (not .scratch) -}}
  {{- if regexMatch "[*?[]" $path -}}
    {{- fail (printf "disk path %q: name one device, such as /dev/nvme1n1 or /dev/md0" .path) -}}
  {{- end -}}
{{- else if regexMatch "^/(dev|proc|sys)(/|$)" $path -}}
  {{- fail (printf "disk path %q: name the folder at which the disk is mounted, not its device. Only a disk with storageClasses and no scratch folders can be named by its device" .path) -}}
{{- else if regexMatch "[*?[]" $path -}}
  {{- $fixed := regexFind "^[^*?[]*" $path | dir -}}
  {{- if has $fixed $imageFolders -}}
    {{- fail (printf "disk path %q: the plugin would have to mount all of the host's %s. List these disks one by one, or mount them under a folder of their own, such as /mnt/disks" .path $fixed) -}}
  {{- end -}}
  {{- $fixed -}}
{{- else if has $path $imageFolders -}}
  {{- fail (printf "disk path %q: the plugin cannot mount a system folder. Name a folder on that disk, with `folder: true`" .path) -}}
{{- else if or .folder (has (dir $path) (concat $imageFolders (list "/home" "/opt" "/srv" "/tmp"))) -}}
  {{- $path -}}
{{- else -}}
  {{- dir $path -}}
{{- end -}}
{{- end -}}

{{/* A JSON list of the state folder and every disk's folder, without those that lie inside another. */}}
{{- define "berth.dataFolders" -}}
{{- $all := list "/var/lib/berth" -}}
{{- range .Values.profiles -}}
  {{- range .disks -}}
    {{- $all = append $all (include "berth.diskFolder" .) -}}
  {{- end -}}
{{- end -}}
{{- $outermost := list -}}
{{- range $folder := $all | compact | uniq | sortAlpha -}}
  {{- $inside := false -}}
  {{- range $outermost -}}
    {{- $inside = or $inside (hasPrefix (print . "/") $folder) -}}
  {{- end -}}
  {{- if not $inside -}}
    {{- $outermost = append $outermost $folder -}}
  {{- end -}}
{{- end -}}
{{- toJson $outermost -}}
{{- end -}}

{{/*
Takes (list ROOT FOLDER). A runtime refuses to propagate from a private mount, so that is asked for
only where a configured disk can come and go.
*/}}
{{- define "berth.propagation" -}}
{{- $folder := last . -}}
{{- $propagation := "None" -}}
{{- range (first .).Values.profiles -}}
  {{- range .disks -}}
    {{- if hasPrefix (print $folder "/") (print (include "berth.diskFolder" .) "/") -}}
      {{- $propagation = (first $).Values.plugin.mountPropagation | default "HostToContainer" -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- $propagation -}}
{{- end -}}

{{/* The plugin's securityContext. Only project quotas need the capability SYS_ADMIN. */}}
{{- define "berth.pluginSecurity" -}}
{{- $context := deepCopy .Values.plugin.securityContext -}}
{{- range .Values.profiles -}}
  {{- range .disks -}}
    {{- if .quota -}}
      {{- $capabilities := $context.capabilities | default dict -}}
      {{- $_ := set $capabilities "add" (append ($capabilities.add | default list) "SYS_ADMIN" | uniq) -}}
      {{- $_ = set $context "capabilities" $capabilities -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toYaml $context -}}
{{- end -}}

{{/* "true" if no node can be in the mode enforce, which a node without a profile is. */}}
{{- define "berth.neverEnforces" -}}
{{- $everyNodeMatches := false -}}
{{- $enforces := false -}}
{{- range .Values.profiles -}}
  {{- $everyNodeMatches = or $everyNodeMatches (empty .nodeSelector) -}}
  {{- $enforces = or $enforces (eq (.mode | default "enforce") "enforce") -}}
{{- end -}}
{{- and $everyNodeMatches (not $enforces) -}}
{{- end -}}
