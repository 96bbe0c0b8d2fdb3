/** The site's pages, in the order of its navigation. The build reads this too. */
export const PAGES = [
  { file: "index.html", label: "Melody" },
  { file: "live.html", label: "Live" },
  { file: "hum.html", label: "Hum" },
  { file: "bench.html", label: "Benchmark" },
];
