// Replaces the figures and leaves the forms alone, so that what is being typed stays.
async function refresh() {
  const stale = document.getElementById("stale");
  try {
    const reply = await fetch(location.origin + location.pathname + location.search, {signal: AbortSignal.timeout(8000)});
    if (!reply.ok) throw new Error(reply.statusText);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    for (const part of ["#state", "main"]) document.querySelector(part).replaceWith(fresh.querySelector(part));
    document.title = fresh.title;
    stale.hidden = true;
  } catch {
    stale.hidden = false;
  }
}
setInterval(refresh, 10000);
