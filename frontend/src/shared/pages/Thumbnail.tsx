/** Loads and shows the thumbnail of an archived page. */

import { IconFileText } from "@tabler/icons-react";
import { useState } from "react";
import { useOrg } from "@/session/context";
import { Picture, PictureFrame } from "./PictureFrame";
import { usePicture } from "./picture";

type Props = { crawlId: string; page: { id: string; url: string; lane: string } };

/** A page's thumbnail, 16:9 and as wide as its parent, or a placeholder if it has none. */
export function Thumbnail({ crawlId, page }: Props) {
  const path = `/api/orgs/${useOrg().oid}/all-crawls/${crawlId}/pages/${page.id}/thumbnail`;
  const { url, isMissing, error } = usePicture(page.lane === "http" ? null : path);
  const [damaged, setDamaged] = useState<string>();
  return (
    <PictureFrame>
      {url && url !== damaged ? (
        <Picture src={url} alt={`Thumbnail of ${page.url}`} onError={() => setDamaged(url)} />
      ) : (
        (isMissing || error || url) && <IconFileText size={24} stroke={1.25} aria-hidden />
      )}
    </PictureFrame>
  );
}
