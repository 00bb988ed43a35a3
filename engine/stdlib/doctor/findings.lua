-- What doctor finds, as values. Code reads their fields, and never their words.
local evidence = require("stdlib.doctor.evidence")

local findings = {}

---@class Finding
---@field severity "error"|"warning"|"info" an error means that data was lost
---@field code string stable, for scripts; docs/reference/doctor.md lists them
---@field summary string
---@field evidence string[]
---@field causes? string[] where the evidence allows several
---@field next string what to do
---@field likely? Finding the likeliest of the causes, if one has a finding of its own
---@field stored? StoredMessage the first that the evidence quotes, of those that healthy captures lack
---@field needs_no_doctor? boolean `next` says all that there is to say

---@param likely Finding[]
---@return string[] causes
function findings.as_causes(likely)
  local causes = {}
  for number, finding in ipairs(likely) do
    causes[number] = ("%s (likely; see %s)"):format(finding.summary, finding.code)
  end
  return causes
end

---@param finding Finding
---@return string
function findings.in_one_line(finding)
  local line = finding.summary
  if finding.stored then
    line = ("%s (%s)"):format(line, evidence.quote(finding.stored))
  end
  if finding.likely then
    line = ("%s. The likely cause: %s"):format(line, finding.likely.summary)
  end
  local advice = finding.needs_no_doctor and finding.next or "gpuan doctor has the evidence, and what to do."
  return ("%s. %s"):format(line, advice)
end

return findings
