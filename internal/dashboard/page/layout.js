// Places a job's steps in columns, from the sources on the left.

// layOut takes steps that each follow their inputs. It returns columns of places, each {step, column},
// and edges, each the places that it passes through. A place without a step keeps a lane free for an edge.
export function layOut(steps) {
  const places = new Map();
  const inputsOf = (step) => [...new Set(step.inputs?.map((input) => places.get(input.from)))].filter(Boolean);
  for (const step of steps) {
    const inputs = inputsOf(step);
    places.set(step.name, { step, inputs, column: Math.max(-1, ...inputs.map((input) => input.column)) + 1 });
  }
  const all = [...places.values()];
  for (const source of all.filter((place) => place.inputs.length === 0)) {
    const readers = all.filter((place) => place.inputs.includes(source));
    if (readers.length > 0) source.column = Math.min(...readers.map((reader) => reader.column)) - 1;
  }

  const columns = [];
  const edges = [];
  const add = (place) => (columns[place.column] ??= []).push(place);
  for (const place of all) {
    add(place);
    place.inputs = place.inputs.map((input) => {
      const path = [input];
      for (let column = input.column + 1; column < place.column; column++) {
        path.push({ column, inputs: [path.at(-1)] });
        add(path.at(-1));
      }
      edges.push([...path, place]);
      return path.at(-1);
    });
  }

  // Ordering each column by where its inputs lie undoes most crossings.
  const level = ({ inputs }) => (inputs.length === 0 ? 1e6 : inputs.reduce((sum, input) => sum + input.row, 0) / inputs.length);
  for (const column of columns) {
    column.sort((a, b) => level(a) - level(b));
    column.forEach((place, row) => (place.row = row));
  }
  return { columns, edges };
}
