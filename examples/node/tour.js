// Calls each service once, and prints a line of JSON for each result: node tour.js URL
import { connect, records } from "./fyke.js";

const RULES = `
rules:
  - follow: css a:[href]
  - table: pages
    fields:
      title: css title:text
`;

const show = (step, result) => console.log(JSON.stringify({ [step]: result }));

async function tour(url) {
  const fyke = connect(process.env.FYKE_SERVER ?? "127.0.0.1:7700", process.env.FYKE_TOKEN);

  await fyke.cookies.setCookies({ session: "tour", url, setCookie: ["theme=dark; Path=/"] });
  const { header } = await fyke.cookies.getCookies({ session: "tour", url });
  show("cookie", header.toString());

  const { page, problem } = await fyke.fetcher.fetch({
    request: { url, options: { session: "tour" } },
  });
  if (problem) throw new Error(`${problem.reason}: ${problem.detail}`);
  show("fetched", { status: page.status, bytes: page.body.length });

  const { extraction } = await fyke.extractor.extract({
    page,
    rules: { sources: [{ name: "tour.yaml", text: RULES }] },
  });
  show("extracted", extraction.records.map((record) => JSON.parse(record.json)));

  const { urls } = await fyke.urlgen.generate({
    template: { template: `${url}?page={iterator}`, values: ["1", "2"] },
  });
  show("urls", urls);

  const job = `start: [${JSON.stringify(url)}]\nlimits: {pages: 10}\n${RULES}`;
  const { run } = await fyke.coordinator.submitJob({ sources: [{ name: "tour.yaml", text: job }] });
  for await (const record of records(fyke.coordinator, run.ref)) show("record", record);
}

try {
  if (process.argv.length !== 3) throw new Error("usage: node tour.js URL");
  await tour(process.argv[2]);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
