import { gql, request } from "graphql-request";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

const STORIES = gql`
  query Stories($after: String) {
    stories(first: 3, after: $after) { nodes { title } pageInfo { endCursor hasNextPage } }
  }
`;

function Stories() {
  const [after, setAfter] = useState(null);
  const [stories, setStories] = useState();
  useEffect(() => {
    request(`${location.origin}/graphql`, STORIES, { after }).then((it) => setStories(it.stories));
  }, [after]);
  if (!stories) return <p>Loading</p>;
  const { endCursor, hasNextPage } = stories.pageInfo;
  return (
    <>
      {stories.nodes.map((it) => <p key={it.title}>{it.title}</p>)}
      <button disabled={!hasNextPage} onClick={() => setAfter(endCursor)}>Next</button>
    </>
  );
}

createRoot(document.querySelector("#app")).render(<Stories />);
