// An element with data-when="NAME VALUE..." is shown only while that control has one of the values.
function update() {
  for (const part of document.querySelectorAll('form [data-when]:not([data-when=""])')) {
    const [name, ...values] = part.dataset.when.split(" ");
    part.hidden = !values.includes(part.closest("form").elements[name].value);
  }
}

addEventListener("change", update);
update();
