// Each file in includes/ is a global, named after the file.
const daysKept = Number(dataform.projectConfig.vars.days_kept);
const firstDay = new Date(Date.now() - daysKept * 24 * 60 * 60 * 1000).toISOString().slice(0, 10);

// SQL for one of the values, at random.
const oneOf = (...values) =>
  `(array[${values.map((value) => `'${value}'`).join(", ")}])[1 + cast(floor(random() * ${values.length}) as integer)]`;

// SQL for a table whose column n counts from 1, in a form that every warehouse takes.
const numbers = (count) => `(values ${Array.from({ length: count }, (_, i) => `(${i + 1})`).join(", ")}) as series (n)`;

module.exports = { daysKept, firstDay, oneOf, numbers };
