export type Language = "en" | "ru";

type Label = Record<Language, string>;

const variables = { en: "Environment variables", ru: "Переменные окружения" };
const secrets = { en: "Secrets", ru: "Секреты" };
const language = { en: "Language", ru: "Язык" };

const LISTS = ["can_invoke", "functions", "methods", "rollout.steps", "scopes"];

/** What the console's forms call the fields of the API's requests. */
export const fieldLabels: Record<string, Label> = {
  "the body": { en: "Request", ru: "Запрос" },
  "before and after": { en: "before and after", ru: "before и after" },
  archive: { en: "Archive", ru: "Архив" },
  async: { en: "Async calls", ru: "Асинхронные вызовы" },
  build_command: { en: "Build command", ru: "Команда сборки" },
  build_env_vars: { en: "Build variables", ru: "Переменные сборки" },
  can_invoke: { en: "Functions it may call", ru: "Функции, которые она может вызывать" },
  code: { en: "Code", ru: "Код" },
  cron: { en: "Cron expression", ru: "Выражение cron" },
  entrypoint: { en: "Entrypoint", ru: "Точка входа" },
  env: variables,
  env_changes: variables,
  env_vars: variables,
  environment: { en: "Environment", ru: "Окружение" },
  expires_in: { en: "Expires in", ru: "Срок действия" },
  files: { en: "Files", ru: "Файлы" },
  function: { en: "Function", ru: "Функция" },
  functions: { en: "Functions", ru: "Функции" },
  handler_style: { en: "Handler style", ru: "Стиль обработчика" },
  headers: { en: "Headers", ru: "Заголовки" },
  host: { en: "Host", ru: "Хост" },
  idle_timeout_sec: { en: "Idle timeout", ru: "Время простоя" },
  language,
  level: { en: "Level", ru: "Уровень" },
  max_concurrency: { en: "Calls per instance", ru: "Вызовов на экземпляр" },
  max_retries: { en: "Retries", ru: "Повторные попытки" },
  max_scale: { en: "Most instances", ru: "Максимум экземпляров" },
  memory_mb: { en: "Memory", ru: "Память" },
  method: { en: "Method", ru: "Метод" },
  methods: { en: "Methods", ru: "Методы" },
  min_scale: { en: "Fewest instances", ru: "Минимум экземпляров" },
  month: { en: "Month", ru: "Месяц" },
  name: { en: "Name", ru: "Имя" },
  on_failure: { en: "On failure", ru: "При сбое" },
  path: { en: "Path", ru: "Путь" },
  private: { en: "Access", ru: "Доступ" },
  q: { en: "Search", ru: "Поиск" },
  queue: { en: "Queue", ru: "Очередь" },
  range: { en: "Period", ru: "Период" },
  request_id: { en: "Request ID", ru: "ID запроса" },
  rollout: { en: "Rollout", ru: "Постепенный выпуск" },
  "rollout.interval": { en: "Time per step", ru: "Длительность шага" },
  "rollout.max_error_percent": { en: "Errors allowed", ru: "Допустимая доля ошибок" },
  "rollout.min_calls": { en: "Fewest calls", ru: "Минимум вызовов" },
  "rollout.steps": { en: "Steps", ru: "Шаги" },
  route: { en: "Route", ru: "Маршрут" },
  runtime: language,
  schedule: { en: "Schedule", ru: "Расписание" },
  scopes: { en: "Scopes", ru: "Права" },
  secret_env: secrets,
  secret_env_vars: secrets,
  since: { en: "From", ru: "Начало периода" },
  start_command: { en: "Start command", ru: "Команда запуска" },
  timeout_sec: { en: "Timeout", ru: "Тайм-аут" },
  ttl: { en: "Lifetime", ru: "Срок жизни" },
  until: { en: "Until", ru: "Конец периода" },
  version: { en: "Version", ru: "Версия" },
  weights: { en: "Traffic", ru: "Трафик" },
};

/** `secret_env.API_KEY` becomes "Secrets, API_KEY". A field that no form has keeps its name. */
export function labelOf(field: string, language: Language): string {
  const path = field.replace(/^settings\./, "");
  const [root = ""] = path.split(".");
  const known = [path.replace(/\.\d+$/, ""), root].find((name) => Object.hasOwn(fieldLabels, name));
  const label = known && fieldLabels[known]?.[language];
  if (!label) return field;
  const member = path.slice(known.length + 1);
  // A place in a list means nothing in a form.
  return member === "" || (/^\d+$/.test(member) && LISTS.includes(known)) ? label : `${label}, ${member}`;
}
