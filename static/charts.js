const COLOURS = ["#1d4f91", "#d97706", "#0f8a6d", "#8b5cf6", "#c2416b", "#38a3d1", "#7c5a2b", "#64748b"];

for (const holder of document.querySelectorAll("[data-figure]")) {
  const { data, layout } = JSON.parse(holder.dataset.figure);
  Plotly.newPlot(
    holder,
    data,
    {
      colorway: COLOURS,
      font: { family: getComputedStyle(document.body).fontFamily, color: "#1f2937" },
      margin: { t: 10, r: 10, b: 10, l: 10 },
      legend: { orientation: "h", yanchor: "bottom", y: 1.02, traceorder: "normal" },
      ...layout,
    },
    { displayModeBar: false, responsive: true },
  );
}
