export default "<p>The camp site opens at noon on Thursday.</p>";
