// Pages carry times in UTC. This shows them in the reader's zone.

const day = { month: "short", day: "numeric" };
const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const options = {
  day,
  clock,
  short: { ...day, ...clock },
  dated: { ...day, year: "numeric" },
  full: { ...day, year: "numeric", ...clock, second: "2-digit", timeZoneName: "short" },
};
const formats = Object.fromEntries(
  Object.entries(options).map(([name, value]) => [name, new Intl.DateTimeFormat(undefined, value)]),
);

export const period = (since, until) => formats.short.formatRange(new Date(since), new Date(until));

export function localise(root) {
  for (const element of root.querySelectorAll("[datetime]")) {
    const time = new Date(element.getAttribute("datetime"));
    if (Number.isNaN(time.getTime())) continue;
    const longAgo = Math.abs(Date.now() - time) > 300 * 864e5;
    const { format } = element.dataset;
    element.textContent = formats[longAgo && format === "short" ? "dated" : format].format(time);
    element.setAttribute("title", formats.full.format(time));
  }
  for (const input of root.querySelectorAll("input[data-time]")) {
    const time = new Date(input.dataset.time);
    if (Number.isNaN(time.getTime())) continue;
    input.setAttribute("value", new Date(time - time.getTimezoneOffset() * 60000).toISOString().slice(0, 16));
  }
}
