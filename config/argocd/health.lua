-- Argo CD's health check for StreamJob and Savepoint, which share their first conditions.
local status = obj.status or {}
if status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for the Weir operator" }
end

local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type] = condition
end

local function is(type, value)
  return conditions[type] ~= nil and conditions[type].status == value
end

local function health(verdict, type)
  return { status = verdict, message = conditions[type] and conditions[type].message or "" }
end

if is("Stalled", "True") then
  return health("Degraded", "Stalled")
elseif is("RolledBack", "True") then
  return health("Degraded", "RolledBack")
elseif status.phase == "Failed" then
  return health("Degraded", "Ready")
elseif status.phase == "Running" and is("Checkpointing", "False") and not is("Ready", "True") then
  return health("Degraded", "Checkpointing")
elseif not is("Ready", "True") then
  return health("Progressing", "Ready")
elseif status.phase == "Suspended" then
  return health("Suspended", "Ready")
end
return health("Healthy", "Ready")
