# Every value that a values.schema.json allows, spelt as in docs/configuration.md.
def value_paths:
  . as $schema
  | def leaves($path):
      if .["$ref"] == "#/definitions/resources" then $path
      elif .["$ref"] then $schema.definitions[.["$ref"] | split("/")[-1]] | leaves($path)
      elif .properties then .properties | to_entries[] | .key as $key | .value | leaves("\($path).\($key)")
      elif .items.properties then .items | leaves("\($path)[]")
      else $path end;
    leaves(""), (.definitions.resource | leaves(".resources.NAME")) | ltrimstr(".");
