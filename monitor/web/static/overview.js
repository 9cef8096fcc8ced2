function draw() {
  for (const chart of document.querySelectorAll(".chart")) {
    const points = JSON.parse(chart.dataset.points);
    const line = (field, style) => ({ x: points.map((p) => p.time), y: points.map((p) => p[field]), mode: "lines", ...style });
    const edge = { line: { width: 0 }, hoverinfo: "skip" };
    Plotly.newPlot(
      chart,
      [line("low", edge), line("high", { ...edge, fill: "tonexty", fillcolor: "#3b6fd922" }), line("pass_rate", { line: { color: "#3b6fd9" } })],
      { margin: { l: 40, r: 0, t: 8, b: 36 }, showlegend: false, yaxis: { tickformat: ".0%" } },
      { displayModeBar: false },
    );
  }
}

async function refresh() {
  const response = await fetch(location.href).catch(() => null);
  if (response?.ok) {
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    document.querySelectorAll(".chart").forEach((chart) => Plotly.purge(chart));
    document.querySelector("main").replaceWith(page.querySelector("main"));
    draw();
  }
  setTimeout(refresh, 3000);
}

draw();
setTimeout(refresh, 3000);
