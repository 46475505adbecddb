/** Shows a page's screenshots from the crawl and from the replay. */

import { Box, Loader, SimpleGrid, Text } from "@mantine/core";
import { useOrg } from "@/session/context";
import { Picture, PictureFrame } from "@/shared/pages/PictureFrame";
import { usePicture } from "@/shared/pages/picture";
import { ErrorState } from "@/ui/states";
import type { ScoredPage } from "./pageList";

export function Screenshots({ page, runId }: { page: ScoredPage; runId: string }) {
  const crawl = `/api/orgs/${useOrg().oid}/crawls/${page.crawl_id}`;
  if (page.lane === "http") {
    return (
      <Text size="sm" c="dimmed">
        This page was captured without a browser, so it has no screenshot. If its text differs,
        scripts may change it, and it needs a crawl with the browser.
      </Text>
    );
  }
  return (
    <SimpleGrid cols={{ base: 1, sm: 2 }}>
      <Screenshot
        name="As captured"
        path={`${crawl}/pages/${page.id}/screenshot`}
        missing="The crawl took no screenshot of this page."
      />
      <Screenshot
        name="In replay"
        path={`${crawl}/qa/${runId}/pages/${page.id}/screenshot`}
        missing="This run has no screenshot of the replay."
      />
    </SimpleGrid>
  );
}

function Screenshot({ name, path, missing }: { name: string; path: string; missing: string }) {
  const { url, isMissing, error, refetch } = usePicture(path);
  return (
    <Box component="figure" m={0}>
      <Text component="figcaption" size="sm" fw={500} mb={4}>
        {name}
      </Text>
      {url ? (
        <a href={url} target="_blank" rel="noreferrer" title="Open at full size">
          <PictureFrame>
            <Picture src={url} alt={name} />
          </PictureFrame>
        </a>
      ) : (
        <PictureFrame p="md" fz="sm" ta="center">
          {isMissing && missing}
          {!isMissing && !error && <Loader size="sm" role="status" aria-label="Loading" />}
          <ErrorState error={error} retry={refetch} />
        </PictureFrame>
      )}
    </Box>
  );
}
