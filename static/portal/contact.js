// Suggests the browser's time zone to someone who has not given one.
const select = document.querySelector("select[name=time_zone]");

/** The browser's own name for a zone. Chrome says Asia/Calcutta for Asia/Kolkata. */
function resolve(timeZone) {
  try {
    return Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  } catch {
    return null;
  }
}

if (select?.value === "") {
  const own = resolve();
  const zones = [...select.options].map((option) => option.value).filter(Boolean);
  const listed = zones.includes(own) ? own : zones.find((zone) => resolve(zone) === own);
  select.value = listed ?? "";
}
