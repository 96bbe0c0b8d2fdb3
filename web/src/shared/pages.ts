/** The site's pages, in the order of its navigation. The build reads this too. */
export const PAGES = [
  { file: "index.html", label: "Melody" },
  { file: "bench.html", label: "Benchmark" },
];
