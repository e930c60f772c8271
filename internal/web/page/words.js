// Times and numbers in words, on the browser's clock. All that is said of a workload comes from the server.

export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const dateFormat = (options) => new Intl.DateTimeFormat('en-GB', options).format;
const timeOfDay = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' };

export const dayAndTime = dateFormat({ weekday: 'short', ...timeOfDay });
export const dateAndTime = dateFormat({ weekday: 'short', day: 'numeric', month: 'short', ...timeOfDay });
export const day = dateFormat({ weekday: 'short', day: 'numeric' });
export const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 }).format;
export const money = new Intl.NumberFormat('en', { minimumFractionDigits: 2, maximumFractionDigits: 2 }).format;
