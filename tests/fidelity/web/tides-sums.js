onmessage = async ({ data: harbour }) => {
  const { mean, amplitudes } = await (await fetch(`/harbours/${harbour}.json`)).json();
  postMessage(amplitudes.reduce((sum, it) => sum + it, mean).toFixed(1));
};
