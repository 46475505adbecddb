/** Charts the bytes, minutes and pages of each month. */

import { BarChart } from "@mantine/charts";
import { SimpleGrid, Table, Text, VisuallyHidden } from "@mantine/core";
import { api } from "@/api/client";
import { bytes, count } from "@/lib/format";
import { useOrg } from "@/session/context";
import { Section } from "@/ui/Page";
import { Loaded } from "@/ui/states";

const monthNames = new Intl.DateTimeFormat(undefined, { month: "short", timeZone: "UTC" });

export default function Usage() {
  const { oid, org, isCrawler } = useOrg();
  const query = api.useQuery("get", "/api/orgs/{oid}/metrics/monthly", {
    params: { path: { oid } },
  });
  const minutes = (seconds = 0) => Math.ceil(seconds / 60);
  return (
    <Loaded query={query}>
      {(held) => {
        const months = held.map((it) => ({
          month: monthNames.format(new Date(`${it.month}-01`)),
          Size: it.bytes ?? 0,
          Pages: it.pages ?? 0,
          Crawling: minutes(org.crawlExecSeconds[it.month]),
          QA: minutes(org.qaCrawlExecSeconds[it.month]),
        }));
        return (
          <SimpleGrid cols={{ base: 1, md: 2 }} spacing="lg">
            <Chart title="Archived by month" months={months} series={["Size"]} format={bytes} />
            {/* The server tells a viewer nothing of minutes. */}
            {isCrawler ? (
              <Chart title="Minutes by month" months={months} series={["Crawling", "QA"]} />
            ) : (
              <Chart title="Pages by month" months={months} series={["Pages"]} />
            )}
          </SimpleGrid>
        );
      }}
    </Loaded>
  );
}

type ChartProps<Name extends string> = {
  title: string;
  months: ({ month: string } & Record<NoInfer<Name>, number>)[];
  series: Name[];
  format?: (value: number) => string;
};

function Chart<Name extends string>({ title, months, series, format = count }: ChartProps<Name>) {
  const used = series.filter((name) => months.some((it) => it[name]));
  if (!used.length) {
    return (
      <Section title={title}>
        <Text size="sm" c="dimmed">
          Nothing to show for the last twelve months.
        </Text>
      </Section>
    );
  }
  return (
    <Section title={title}>
      <BarChart
        h={190}
        data={months}
        dataKey="month"
        type="stacked"
        series={used.map((name, index) => ({ name, color: index ? "yellow.6" : "pine.6" }))}
        valueFormatter={format}
        withLegend={used.length > 1}
        tickLine="none"
        textColor="dimmed"
        yAxisProps={{ width: 64, allowDecimals: false, interval: 0 }}
        barChartProps={{ title, margin: { top: 8 } }}
      />
      <VisuallyHidden component="div">
        <Table
          data={{
            caption: title,
            head: ["Month", ...used],
            body: months.map((it) => [it.month, ...used.map((name) => format(it[name]))]),
          }}
        />
      </VisuallyHidden>
    </Section>
  );
}
