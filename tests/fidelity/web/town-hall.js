function cargar(destino, nombre) {
  const xhr = new XMLHttpRequest();
  xhr.onload = () => (destino.innerHTML = xhr.responseText);
  xhr.open("GET", "/parts/" + nombre);
  xhr.send();
}
document.addEventListener("change", (e) => cargar(document.getElementById("panel"), e.target.value));
document.querySelector(".faq").addEventListener("click", (e) => {
  if (e.target.tagName !== "DT") return;
  const respuesta = e.target.nextElementSibling;
  respuesta.hidden = !respuesta.hidden;
  if (!respuesta.innerHTML) cargar(respuesta, e.target.dataset.id);
});
