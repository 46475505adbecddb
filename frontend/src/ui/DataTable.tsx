/** Shows rows in a table whose order and page are kept in the query string. */

import { Box, Card, Group, Pagination, Stack, Table, Text, UnstyledButton } from "@mantine/core";
import { IconArrowDown, IconArrowUp } from "@tabler/icons-react";
import { type ReactNode, useEffect } from "react";
import { count } from "@/lib/format";
import { useQueryParams } from "./queryParams";
import { Loaded, type Query } from "./states";

export type Column<Row> = {
  title: string;
  cell: (row: Row) => ReactNode;
  /** The route's `sortBy` value. */
  sortBy?: string;
  /** Narrower screens leave the column out. */
  visibleFrom?: "xs" | "sm" | "md" | "lg";
  alignRight?: boolean;
  /** It takes the spare width, and wraps. The others stay on one line. */
  grow?: boolean;
};

type Sorting = { sortBy: string; sortDirection: 1 | -1 };

type TableProps<Row> = {
  label: string;
  columns: (Column<Row> | false)[];
  rowKey: (row: Row, index: number) => string | number;
  sorting?: Sorting;
};

/** The sort parameters of a list route. The address has them as `?sort=name` or `?sort=-name`. */
export function useSorting<const Field extends string>(defaultSort: Field | `-${Field}`) {
  const [{ sort = defaultSort }] = useQueryParams();
  const sortDirection: 1 | -1 = sort.startsWith("-") ? -1 : 1;
  return { sortBy: sort.replace(/^-/, "") as Field, sortDirection };
}

export function DataTable<Row>({
  label,
  columns,
  rows,
  rowKey,
  sorting,
}: TableProps<Row> & { rows: Row[] }) {
  const shown = columns.filter((it) => !!it);
  const look = (it: Column<Row>) => ({
    visibleFrom: it.visibleFrom,
    ta: it.alignRight ? ("right" as const) : undefined,
  });
  return (
    <Card p={0}>
      <Box style={{ overflowX: "auto" }} tabIndex={0} role="group" aria-label={label}>
        <Table aria-label={label} horizontalSpacing="md" highlightOnHover>
          <Table.Thead>
            <Table.Tr>
              {shown.map((it) => (
                <Table.Th key={it.title} {...look(it)} aria-sort={ariaSort(it.sortBy, sorting)}>
                  {it.sortBy && sorting ? (
                    <SortButton title={it.title} field={it.sortBy} sorting={sorting} />
                  ) : (
                    it.title
                  )}
                </Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows.map((row, index) => (
              <Table.Tr key={rowKey(row, index)}>
                {shown.map((it) => (
                  <Table.Td
                    key={it.title}
                    {...look(it)}
                    style={
                      it.grow
                        ? { overflowWrap: "anywhere", minWidth: "9rem" }
                        : { whiteSpace: "nowrap", width: 1 }
                    }
                  >
                    {it.cell(row)}
                  </Table.Td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Box>
    </Card>
  );
}

function ariaSort(field: string | undefined, sorting: Sorting | undefined) {
  if (!field || sorting?.sortBy !== field) return undefined;
  return sorting.sortDirection === 1 ? "ascending" : "descending";
}

function SortButton({ title, field, sorting }: { title: string; field: string; sorting: Sorting }) {
  const [, change] = useQueryParams();
  const order = ariaSort(field, sorting);
  const Arrow = order === "ascending" ? IconArrowUp : IconArrowDown;
  return (
    <UnstyledButton
      fz="inherit"
      onClick={() => change({ sort: order === "ascending" ? `-${field}` : field })}
    >
      {title} {order && <Arrow size={13} />}
    </UnstyledButton>
  );
}

type Paging = { total: number; page: number; pageSize: number };

export function Pager({ total, page, pageSize }: Paging) {
  const [, change] = useQueryParams();
  const pages = Math.ceil(total / pageSize);
  useEffect(() => {
    if (pages && page > pages) void change({ page: String(pages) });
  }, [page, pages, change]);
  if (pages <= 1) return null;
  return (
    <Group justify="space-between">
      <Text size="sm" c="dimmed">
        {count((page - 1) * pageSize + 1)} to {count(Math.min(total, page * pageSize))} of{" "}
        {count(total)}
      </Text>
      <Pagination
        size="sm"
        total={pages}
        value={page}
        onChange={(it) => change({ page: String(it) })}
        getControlProps={(control) => ({ "aria-label": `${control} page` })}
      />
    </Group>
  );
}

type PagedProps<Row> = TableProps<Row> & {
  query: Query<Paging & { items: Row[] }>;
  empty: ReactNode;
};

/** One page of a list route, with its loading, empty and error states. */
export function PagedTable<Row>({ query, empty, ...table }: PagedProps<Row>) {
  return (
    <Loaded query={query}>
      {({ items, ...window }) =>
        window.total ? (
          <Stack gap="sm">
            <DataTable {...table} rows={items} />
            <Pager {...window} />
          </Stack>
        ) : (
          empty
        )
      }
    </Loaded>
  );
}
