# Model-written word lists. An underscore stands for a space. LANGUAGE.PART.GENDER lists add to the published names.
en.given.any: >
  Aarav Aanya Adaeze Adebayo Aditi Aisha Aiko Akua Alessia Amara Amir Ananya Anh Anika Aoife Arjun Ayesha Ayo Babajide
  Bao Bilal Bex Caoimhe Chiamaka Chidi Chinedu Chinonso Cian Cillian Dafydd Darius DeShawn Deepak Deepika Destiny Dev Divya
  Efua Eilidh Emeka Eoin Esi Farah Farid Fatima Femi Fiadh Folasade Funmi Gaurav Gethin Giang Hamza Hana Haruto Hassan
  Hyun Ibrahim Ifeoma Imani Imran Ishaan Jamal Jaxon Jia Jiho Jin Ji-woo Jo Kai Kaito Kamala Kareem Kavya Keisha Kenji
  Khalid Kiran Kofi Kwabena Kwame Lakshmi Latoya Layla Leilani Liam Linh Lwazi Maeve Malik Mateo Meera Mei Min-jun Minh
  Mohammed Naveen Neha Ngozi Niamh Nikhil Nkechi Nnamdi Noor Oisin Olu Olumide Oluwaseun Omar Orla Padraig Pooja Pradeep
  Priya Priyanka Rahul Raj Rajesh Rashid Ravi Rhys Rohan Roisin Sadia Sakura Samira Sana Sanjay Saoirse Seo-yeon Shanice
  Shreya Sian Siddharth Sinead Siobhan Sipho Sunita Suresh Tadhg Tariq Temitope Tendai Thabo Thandiwe Thanh Tunde Uche
  Venkat Vikram Wanjiru Wei Xiao Xin Yara Yasmin Yuki Yusuf Zainab Zara Zhen Zoe Alexey Alexei Dmitry Dmitri Sergey Sergei
  Andrey Andrei Yuri Yury Evgeny Yevhen Yevgeny Maxim Oxana Ksenia Xenia Anastasiya Tatiana Natalia Vitaly Valery Anatoly
en.surname.any: >
  Abubakar Achebe Adeyemi Afolabi Agarwal Al-Farsi Al-Hassan Al-Sayed Banerjee Bhatt Boateng Chatterjee Chaudhry Chowdhury
  Chukwu Desai Diallo Dlamini Eze Fitzwilliam Gupta Haddad Hashemi Hussain Iyer Joshi Kamau Kapoor Khumalo Krishnan Kulkarni
  MacAllister McAllister Mehta Mensah Menon Mukherjee Mwangi Nair Naidoo Ndlovu Nkosi Nwosu O'Brien O'Callaghan O'Connor
  O'Donnell O'Neill O'Reilly O'Sullivan Obi Odhiambo Ogunleye Okafor Okeke Okonkwo Okoro Osei Owusu Pillai Qureshi Raghavan
  Rahman Raman Rao Reddy Sharma Siddiqui Srinivasan Subramanian Venkatesan Verma Yamamoto Zhao Doe
ru.given.female: >
  Аня Анюта Катя Катюша Маша Даша Саша Лена Леночка Оля Олечка Юля Таня Танюша Наташа Настя Света Ира Иришка Люда Люба Галя
  Валя Надя Женя Вика Лера Лиза Ксюша Соня Поля Рита Тома Уля Варя Кристина Алёна Алина Милана Арина Айгуль Алсу Гульнара
  Гузель Динара Диляра Зульфия Зарема Мадина Лейла Наргиз Нигора Патимат Резеда Эльвира Эльмира Айгерим Ануш Гаяне Нино
  Манана Севиль Фатима Хадижа Чулпан Ильмира Лейсан Сабина Камила Амина Джамиля Шахноза Дильноза Саида Асель Снежана
ru.given.male: >
  Дима Миша Паша Лёша Серёжа Серёга Коля Вася Петя Ваня Вова Володя Витя Толя Костя Юра Слава Стас Макс Рома Тёма Гоша Гриша
  Федя Боря Гена Даня Влад Саня Андрюха Лёня Сеня Ильдар Ильнур Ильяс Айрат Азамат Рустам Ринат Ренат Марат Рамиль Равиль
  Тимур Магомед Ахмед Рамзан Шамиль Аслан Заур Ашот Армен Арам Тигран Гурген Вахтанг Гиви Зураб Фарход Шерзод Бахтиёр Джамшид
  Алишер Отабек Улугбек Нурлан Ерлан Бекзат Эльдар Эльчин Мурад Рашид Камиль Булат Батыр Радик Фарид Дамир Давид Карим Умар
ru.surname.male: >
  Ким Цой Пак Ли Тен Хан Шмидт Миллер Кац Гольдберг Рабинович Фридман Штейн Берг Черных Седых Белых Долгих Акопян Петросян
  Саркисян Григорян Оганесян Беридзе Гелашвили Мамедов Алиев Гусейнов Хабибуллин Галимов Сафин Шарипов Юсупов Каримов Рахимов
  Магомедов Абдуллаев Заяц Волк Мороз Король Лебедь Жук Сорока Соловей Борщ Кот Медведь Щербак Голуб Толстой Белый Чёрный Тихий
uk.given.female: >
  Ганна Олена Оксана Ольга Марія Ірина Тетяна Катерина Світлана Юлія Людмила Галина Валентина Надія Вікторія Анастасія Лариса Ніна Ліна
  Одарка Мотря Горпина Параска Явдоха Килина Мелашка Ївга Пріська Палажка Устя Докія Текля Ганя Ганка Марійка Маринка Оксаночка Олюня
  Ірця Іруся Лесечка Настуся Настя Наталочка Надійка Любка Любця Галинка Галка Катруня Софійка Зоя Зіна Рая Тоня Ліда Віта Рома Дана
  Дарина Яна Інна Алла Неля Леля Ляля Міла Влада Слава Богдана Руслана Сніжана Анжела Емма Ангеліна Евеліна Меланія Устина Юстина
  Оля Олеся Леся Іра Іринка Катя Катруся Даша Даринка Настя Маша Марічка Маруся Галя Таня Тетянка Юля Оленка Оксанка Наталка
  Наталя Наталія Люда Люба Надя Віка Ліза Соня Софійка Соломія Христя Христина Ганнуся Аня Уляна Зоряна Мирослава Ярина Ярослава
  Іванна Іванка Роксолана Божена Орися Дзвінка Дзвенислава Квітка Злата Мар'яна Дар'я Дарія Світланка Стефа Ельвіна Сусанна Альона
uk.given.male: >
  Петро Павло Дмитро Михайло Микола Іван Василь Андрій Сергій Олександр Володимир Віктор Юрій Олег Ігор Богдан Тарас Степан Григорій Максим
  Лесь Грицько Гриць Панас Опанас Омелько Карпо Лаврін Охрім Свирид Трохим Хома Юхим Яким Ярема Йосип Федько Стецько Івасик Миколка Павлик
  Павлусь Петрусь Андрійчик Сашуня Олежик Ігорко Богданчик Данилко Максимко Назарчик Остапко Стефко Влодко Ромко Дмитрусь Митько Льоня
  Гриша Вася Петя Ваня Сергійчик Віталик Валерко Арсен Арсеній Тиміш Тимко Марко Лука Сава Кузьма Микита Гаврило Самійло Нестор Мирон
  Сашко Саша Діма Дмитрик Івась Іванко Петрик Михась Мишко Міша Василько Юрко Юра Славко Славік Ромчик Рома Тарасик Андрійко
  Сергійко Володя Вова Влад Стас Макс Женя Льоша Коля Толік Вітя Костя Паша Бодя Остап Орест Назар Устим Левко Лук'ян Зеновій
  Любомир Маркіян Северин Данило Кирило Олесь Гнат Пилип Мустафа Рустем Ленур Ахтем Тимур Ілля Нікіта Євген Євгеній В'ячеслав
uk.foreign.given: >
  Джон Джо Джордж Джеймс Джек Майкл Девід Роберт Річард Вільям Вільгельм Томас Чарльз Дональд Барак Білл Гаррі Генрі Стів Стівен Пітер Пол
  Марк Метью Ентоні Ендрю Деніел Кріс Браян Кевін Ілон Джефф Тоні Емманюель Франсуа Жан Жак П'єр Ніколя Мішель Луї Шарль Анрі Олаф Ганс
  Фрідріх Гельмут Герхард Карл Франц Йоганн Вольфганг Юрген Єнс Анджей Войцех Лех Кшиштоф Матеуш Вацлав Мілош Хосе Хуан Карлос Луїс Дієго
  Маріо Сільвіо Джузеппе Джованні Реджеп Мухаммед Башар Біньямін Сі Кім Ангела Гілларі Тереза Урсула Маргарет Елізабет Мері Джейн Кейт
  Сара Дженніфер Емілі Крістін Марі Кетрін Джулія Ненсі Камала Джорджа Кая Грета Лінда Сьюзен Гелен Ешлі Джессіка
uk.surname.male: >
  Коваль Мельник Бондар Кравець Швець Гончар Ткач Мороз Вовк Заєць Ведмідь Лис Сокіл Горобець Соловей Сорока Чайка Кулик Жук
  Бойко Козак Гайдай Кушнір Олійник Колесник Мірошник Дяк Попович Білий Чорний Рудий Довгий Тихий Кучер Береза Верба Калина
  Гречка Борщ Куліш Сало Перебийніс Непийвода Підіпригора Нетудихата Вернидуб Кривоніс Білоус Чорновіл Гнатюк Іванців Стецьків
  Яцишин Федишин Романишин Костів Дмитрів Гуменюк Паламарчук Шевчук Дзюба Цимбал Стус Сірко Хміль Щур Шульга Зінченко Кіт Пасічник
brands: >
  Adidas Adobe Airbnb AirPods Aldi Alexa AliExpress Amazon Amex Android Ansible Anthropic Apple Argos Asana ASOS Asus Audi Azure
  Barclays Bixby Bluetooth BMW Bolt Bosch Braun Canon Cassandra Celery ChatGPT Chase Chanel Chrome Cisco Claude Comcast Copilot
  Cortana Costco Dell Deliveroo DeLonghi DHL Dior Discord Disney Django Docker DoorDash DPD Dropbox Dyson eBay Electrolux Emirates
  Epson Etsy Evri Excel Facebook FedEx Figma Firefox Fitbit Flask Ford Galaxy Garmin Gemini Gemma GitHub GitLab Glovo Gmail Google
  Grafana Gucci Haier Hermes Heroku Hilton Honda HSBC Huawei Hulu Hyatt Hyundai IKEA Instagram Intel iPad iPhone Java Jenkins Jira
  Kafka Kia Kindle Klarna Kotlin Kubernetes Lego Lenovo Levi Lexus Lidl LinkedIn Linux Llama Lloyds Logitech Lufthansa Lyft MacBook
  Makita Marriott Mastercard Mazda McAfee McDonald Mercedes Microsoft Miele Mistral Monobank Monzo Nespresso Nestle Netflix Nginx
  Nike Nikon Nintendo Nissan Nokia Norton Notion Nvidia OpenAI Oracle Outlook Ozon Panasonic Pandora Patagonia PayPal Peloton Philips
  Photoshop Pixel PlayStation Postgres Prada Privat Puma Python Qwen Reddit Redis Redmi Reebok Revolut Roku Rolex Roomba Rozetka
  Ryanair Safari Salesforce Samsung Santander Sephora Shein Shopify Siemens Siri Skoda Skype Slack Sonos Sony Spotify Starbucks
  Steam Stripe Subaru Tefal Telegram Temu Tesco Tesla TikTok Toyota Trello Twitter Uber Ubuntu Uniqlo UPS USPS Venmo Verizon Viber
  Visa Vodafone Volvo Walmart Wayfair WhatsApp Wildberries Windows Wise Xbox Xiaomi Yamaha YouTube Zalando Zara Zelle Zendesk Zoom
cyrillic_brands: >
  Авито Айфон Алиэкспресс Альфа Андроид Ашан Аэрофлот Билайн Боксберри Бош Вайбер Вайлдберриз Ватсап Виза ВТБ Газпром Госуслуги Гугл
  Дайсон Икеа Инстаграм Ламода Леново Леруа Макбук Мастеркард Мегафон МТС Найк Озон Озоне Пятёрочка РЖД Ростелеком Самсунг Сбер
  Сбербанк СДЭК Сяоми Телеграм Тинькофф Тойота Эльдорадо Ютуб Яндекс Алло АТБ Водафон Глово Делівері Дія Дії Епіцентр Київстар Комфі
  Лайфсел Міст Моно Монобанк Ощад Ощадбанк Приват ПриватБанк Пром ПУМБ Райффайзен Розетка Розетці Сільпо Уклон Укрзалізниця
  Укрпошта Укрпоштою Фокстрот Цитрус Віза Ксяомі Інстаграм Адидас Адідас Зара Редми Хуавей Филипс Філіпс Тефаль Мерседес Шкода
en_products: >
  Air_Jordan Tommy_Hilfiger Calvin_Klein Ralph_Lauren Michael_Kors Hugo_Boss Dr_Martens Louis_Vuitton Victoria's_Secret Wells_Fargo
  John_Lewis Marks_and_Spencer Ben_and_Jerry's Morgan_Stanley Charles_Schwab Harley_Davidson Ray-Ban Under_Armour North_Face
  Apple_Pay Google_Pay Royal_Mail Black_Friday Cyber_Monday Prime_Day Pro_Max Galaxy_Ultra Billy_bookcase Kallax_shelf Malm_dresser
  Earl_Grey Caesar_salad Bloody_Mary Allen_key Phillips_screwdriver Mason_jar Murphy_bed Chelsea_boots Oxford_shirt Teddy_bear
  Rose_Gold Jet_Black Olive_Green Ruby_Red Amber_Glow Jade_roller Ginger_tea Jasmine_rice Sage_Green Ivory_White Hunter_Green
  Premium_Plan Basic_Economy Gold_Member Family_Pack Smart_Watch Gift_Card Water_Bottle Desk_Lamp Office_Chair Max_plan Victoria_sponge
ru_products: >
  Алиса Маруся Лада_Веста Лада_Гранта торт_Наполеон салат_Цезарь пицца_Маргарита салат_Оливье шоколад_Алёнка диван_Виктория
  кресло_Честер шкаф_Милан кровать_Соната карта_Мир тариф_Максимум тариф_Лайт Чёрная_пятница Яндекс_Плюс Почта_России Золотая_корона
  Детский_мир Красный_Октябрь Мария-Ра Озон_Премиум Сбер_Прайм Честный_знак Новый_год Про_Макс Золотое_яблоко Деловые_линии
uk_products: >
  торт_Наполеон салат_Цезар піца_Маргарита салат_Олів'є диван_Вікторія крісло_Честер шафа_Мілан ліжко_Соната тариф_Максимум
  Чорна_п'ятниця Нова_Пошта Нової_пошти Новою_поштою Міст_Експрес Приват24 Оплата_частинами Новий_рік Про_Макс Рошен Світоч Галичина
  Моршинська Наша_Ряба Єва Аврора Будинок_іграшок єПідтримка Національний_кешбек Великдень Різдво Київський_торт Ромашка
en_relative: wife husband son daughter mom mum dad mother father brother sister friend partner colleague boss neighbour roommate aunt uncle grandma cousin assistant girlfriend boyfriend landlord kid niece coworker fiance ex
ru_relative: жена муж сын дочь дочка мама папа брат сестра друг подруга коллега начальник сосед соседка бабушка тётя супруга супруг внук племянник свекровь
uk_relative: дружина чоловік син донька дочка мама тато брат сестра друг подруга колега керівник сусід сусідка бабуся тітка кума кум онук племінник свекруха
en_thing: jacket laptop kettle sofa charger blender mattress phone router headset sneakers backpack monitor hoodie lamp stroller duvet air_fryer espresso_machine yoga_mat keyboard dress toaster subscription voucher
ru_thing: куртка ноутбук чайник диван зарядку блендер матрас телефон роутер наушники кроссовки рюкзак монитор худи лампу коляску пылесос кофемашину клавиатуру платье подписку сертификат холодильник
uk_thing: куртка ноутбук чайник диван зарядку блендер матрац телефон роутер навушники кросівки рюкзак монітор худі лампу візочок пилосос кавомашину клавіатуру сукню підписку сертифікат холодильник
en_day: Monday Tuesday Wednesday Thursday Friday Saturday Sunday Mon Tue Wed Fri Sat Sun
ru_day: понедельник вторник среду четверг пятницу субботу воскресенье 5_мая 12_марта 1_августа
uk_day: понеділок вівторок середу четвер п'ятницю суботу неділю 5_травня 12_березня 1_серпня
en_month: January February March April May June July August September October November December Jan Feb Mar Apr Jun Aug Sept Oct Dec
tech: >
  airflow alembic alpine angular ansible apache argo arduino astro athena aurora awk axios babel bash bazel bert bokeh boto bun caddy
  cargo cassandra celery ceph chef clang clickhouse clojure cmake conda consul cron cuda curl cypress dagster dart dask datadog debian
  deno django docker dotnet drupal duckdb eclipse elasticsearch electron elixir elm emacs ember envoy erlang eslint etcd expo express
  fastapi fedora ffmpeg firebase flask flink flutter fortran gatsby gcc gdb gin git golang gradio gradle grafana graphql groovy grpc gulp
  gunicorn hadoop haproxy haskell helm hibernate hive homebrew htmx hugo istio jaeger jasmine java javascript jax jekyll jenkins jest
  jetty jinja joomla jquery julia junit jupyter kafka kali keras keycloak kibana koa kotlin kubectl kubernetes kustomize lambda langchain
  laravel latex linux llvm lodash logstash loki lombok lua lucene magento mariadb matlab matplotlib maven memcached metabase minikube minio
  mocha mockito mongo mongoose mypy mysql neovim netlify netty nextjs nginx nim nix node nomad npm numba numpy nuxt ocaml okta ollama
  opencv openssl oracle pandas pandoc pascal perl phoenix php pillow pinia pip playwright plotly pnpm podman poetry polars postfix postgres
  postman powershell prettier prisma prolog prometheus protobuf pulumi puppet puppeteer pycharm pydantic pylint pyspark pytest python
  pytorch qemu quarkus rabbitmq rails rancher react redis redshift redux rollup rspec rsync ruby ruff rust sagemaker samba sass scala
  scipy scrapy seaborn selenium sentry sequelize sidekiq sinatra sklearn snowflake solr spacy spark sphinx splunk spring sqlalchemy
  sqlite storybook streamlit supabase svelte swagger swift symfony systemd tableau tailwind tauri tensorflow terraform thanos tmux tokio
  tomcat tornado traefik travis trino twilio typescript ubuntu unity uvicorn vagrant valgrind vault vercel vim vite vitest vue webpack
  wireguard wireshark wordpress xcode yarn zabbix zig zod zookeeper zsh zustand
abbreviation: >
  arg args argv async attr auth bool buf cfg cli cmd cnt col conf config conn const ctx cwd db deps dest dev df diff dir dist dst elem
  enum env err eval exe expr fd fmt fn foo func gui idx img impl init int iter json kwargs len lib lhs loc max mem min misc msg mutex
  nan nav nil num obj opts params perf pid pkg pos prev proc prod ptr qty regex repo req res resp ret sdk sha src ssh stderr stdin
  stdout str sudo svc sys tmp todo ttl uid uri usr util utils uuid val var vars vec venv yaml admin localhost cors jwt oauth ldap
eponym: >
  Dijkstra Bayes Fourier Laplace Gauss Euler Newton Taylor Markov Poisson Bernoulli Pearson Spearman Kalman Hamming Huffman Levenshtein
  Jaccard Fibonacci Turing Bloom Merkle Bellman Ford Floyd Kruskal Prim Nash Pareto Occam Moore Amdahl Murphy Hooke Kepler Planck Hilbert
  Lagrange Jacobian Hessian Gaussian Boolean Cartesian Shannon Nyquist Fisher Wilcoxon Student Gini Sharpe Adam Xavier Liskov Luhn Gantt
  Parkinson Alzheimer Hodgkin Asperger Richter Likert Mann-Whitney Diffie-Hellman Runge-Kutta Black-Scholes Navier-Stokes
en_town: >
  Charlotte Madison Austin Jackson Lincoln Florence Victoria Georgia Virginia Carolina Sydney Orlando Houston Dallas Denver Phoenix Eugene
  Helena Augusta Savannah Aurora Alexandria Adelaide Regina Sofia Geneva Vienna Odessa Tyler Irving Warren Troy Gary Cary Allen Frederick
  Lawrence Norman Kent Chester Preston Lancaster Hamilton Nelson Wellington Darwin Clayton Cleveland Columbus Dayton Raleigh Durham Elizabeth
  Franklin Marion Monroe Murray Anderson Bryan Bradford Carlisle Chandler Gilbert Henderson Kingston Logan Lowell Milton Montgomery Newton
  Quincy Salem Sheridan Sherman Stanley Sterling Taylor Vernon Wayne Wilson Alberta Dakota Montana Indiana Brooklyn Chelsea Camden Paris
  Nancy Valencia Verona Siena Lorraine Santiago Santa_Clara Santa_Ana San_Diego San_Antonio St._Paul Ann_Arbor Fort_Wayne Port_Arthur
ru_town: >
  Владимир Владимире Владимира Киров Кирове Кирова Королёв Королёве Пушкин Пушкине Пушкино Чехов Чехове Орёл Орле Иваново Ростов Ростове
  Саратов Тамбов Псков Азов Ковров Серов Серпухов Дмитров Дмитрове Александров Артём Артёме Жуковский Жуковском Видное Гагарин Ермолино
  Одинцово Домодедово Шереметьево Внуково Бутово Митино Марьино Мурино Софию Лида Лиде Николаев Львов Харьков Энгельс Тольятти Салават
uk_town: >
  Володимир Володимирі Володимира Миколаїв Миколаєві Миколаєва Львів Львові Харків Харкові Чернігів Чернігові Фастів Обухів Васильків
  Васильків Борислав Бориславі Ковель Ковелі Самбір Стрий Стрию Чортків Яготин Ніжин Ніжині Хмельницький Хмельницькому Кропивницький
  Кропивницькому Олександрія Олександрії Павлоград Софію Ізмаїл Ізмаїлі Ромни Сміла Славута Вараш Калуш Долина Моршин Мукачево Іванків
en_furniture: lamp sofa chair desk table bed dresser rug mirror dress jeans boots sandals bag coat blouse skirt sweater necklace ring frames candle mug pram crib armchair wardrobe bookcase cardigan tote vase
ru_furniture: диван кресло кровать шкаф комод стол стул люстра лампа светильник кухня платье блузка сумка туфли пальто кольцо матрас коляска кукла торт гарнитур ковёр зеркало
uk_furniture: диван крісло ліжко шафа комод стіл стілець люстра лампа світильник кухня сукня блузка сумка туфлі пальто каблучка матрац візочок лялька торт гарнітур килим дзеркало
en_role: manager doctor dentist lawyer accountant teacher coach tenant client director president senator minister CEO founder engineer professor spokesman analyst captain mayor judge author singer actor striker nanny therapist supervisor intern realtor plumber
ru_role: >
  президент премьер-министр министр депутат губернатор мэр глава председатель директор гендиректор руководитель начальник замминистра
  пресс-секретарь представитель лидер сенатор прокурор судья адвокат эксперт аналитик профессор историк журналист писатель поэт актёр
  актриса певица режиссёр художник тренер нападающий вратарь бизнесмен основатель посол канцлер генерал полковник активист блогер врач бухгалтер юрист
uk_role: >
  президент прем'єр-міністр міністр депутат нардеп губернатор мер голова очільник директор гендиректор керівник начальник заступник
  прессекретар речник речниця представник лідер сенатор прокурор суддя адвокат експерт аналітик професор історик журналіст журналістка
  письменник поет актор акторка співачка режисер художник тренер нападник воротар бізнесмен засновник посол канцлер генерал полковник активіст волонтер лікар бухгалтер юрист
ru_said: заявил заявила сказал сказала сообщил сообщила отметил отметила подчеркнул добавил добавила рассказал рассказала пояснил уточнил написал написала признал напомнил пообещал предложил призвал подтвердил
uk_said: заявив заявила сказав сказала повідомив повідомила зазначив зазначила наголосив підкреслив додав додала розповів розповіла пояснив уточнив написав написала визнав нагадав пообіцяв запропонував закликав підтвердив зауважив
en_org: NASA Google Reuters the_BBC Congress the_Senate Harvard Boeing Pfizer Arsenal Chelsea UNICEF Goldman_Sachs
ru_org: Госдумы МВД ФСБ Минфина Минздрав Кремля Роскомнадзор Газпрома Роснефть Сбербанка ООН НАТО Евросоюза Интерфакс ТАСС Спартака Зенит Динамо Росатом Центробанк Совфеда Пентагон Аэрофлота Лукойл Ведомости Коммерсантъ Мосгорсуд
uk_org: Верховної_Ради МВС СБУ Мінфіну МОЗ Кабмін Кабміну Нацбанк Нафтогазу Укренерго Укрзалізниці ООН НАТО Євросоюзу Інтерфакс Укрінформ Шахтаря Динамо Генштаб Нацполіції Міноборони Пентагон Кремль Укроборонпром Батьківщина Свободи Київрада НАБУ Держдеп
ru_region: Крыму Сибири Урале Кавказе Подмосковье Кубани Чечне Дагестане Татарстане Карелии Европе Азии Волге Байкале Алтае Камчатке Сахалине Донбассе Приморье Баварии Техасе
uk_region: Криму Донбасі Закарпатті Галичині Волині Буковині Поділлі Львівщині Київщині Харківщині Одещині Полтавщини Сумщини Херсонщини Карпатах Європі Азії Дністрі Прикарпатті Баварії Техасі Україні Росії Польщі Німеччини
ru_place_adjective: Московской Ленинградской Свердловской Ростовской Кировского Ленинского Пушкинского Краснодарский Пермский Басманный Тверской Ивановской Калужское Невский Исаакиевский Приморского
uk_place_adjective: Київської Львівської Одеської Харківської Донецької Шевченківського Печерський Голосіївського Волинська Івано-Франківської Миколаївської Софійський Подільського Дніпровський Бучанської Хмельницької
ru_slang: >
  докер кубер питон джанго реакт постгрес редис нжинкс линукс убунта винда гит гитхаб коммит мердж пуллреквест деплой бэкенд фронтенд апи
  эндпоинт токен кэш лог логи баг фича релиз прод стейдж пайплайн джоба крон скрипт конфиг фреймворк либа плагин виджет дашборд
  кафка дженкинс графана джира ансибл хелм под нода инстанс бакет вебхук промпт эмбеддинг датасет линтер дебаггер биос видюха проц мак
uk_slang: >
  докер кубер пайтон джанго реакт постгрес редіс лінукс убунту вінда гіт гітхаб коміт мердж пулреквест деплой бекенд фронтенд апі
  ендпоінт токен кеш лог логи баг фіча реліз прод стейдж пайплайн джоба крон скрипт конфіг фреймворк ліба плагін віджет дашборд
  кафка дженкінс графана джира ансібл хелм нода інстанс бакет вебхук промпт ембединг датасет лінтер дебагер біос відюха проц мак
en_dish: margherita Caesar_salad eggs_Benedict beef_Wellington Alfredo carbonara Reuben Cobb_salad pavlova madeleine margarita Tom_Collins Shirley_Temple Arnold_Palmer tiramisu ramen pho biryani paneer masala falafel Napoleon Granny_Smith matcha General_Tso
ru_dish: маргариту Маргариту цезарь Цезарь наполеон оливье шарлотку Павлову карбонару филадельфию Калифорнию хачапури хинкали рамен том_ям тирамису капучино раф латте пепперони бефстроганов
uk_dish: маргариту Маргариту цезар Цезар наполеон олів'є шарлотку Павлову карбонару філадельфію Каліфорнію хачапурі хінкалі рамен том_ям тірамісу капучино раф лате пепероні банош деруни
en_drug: Advil Tylenol Allegra Claritin Yasmin Lyrica Ozempic Xanax Zoloft Lipitor warfarin sertraline lisinopril amoxicillin melatonin Adderall Benadryl aspirin insulin omeprazole
ru_drug: нурофен Нурофен парацетамол анальгин Ярина аспирин омепразол мелатонин Кларитин цитрамон амоксициллин Терафлю супрастин Мезим инсулин варфарин
uk_drug: нурофен Нурофен парацетамол анальгін аспірин омепразол мелатонін Кларитин цитрамон амоксицилін Терафлю супрастин Мезим інсулін варфарин Німесил
ru_short_call: Саш Маш Лен Оль Тань Кать Дим Серёг Наташ Юль Ир Свет Миш Паш Вань Коль Ань Настюш Андрюш Лёш Надь Вер Марин Ксюш
en_colour: rose lavender ruby amber olive jade ivory hazel violet lily sage coral scarlet jasmine ginger cherry pearl heather sienna slate ash teal indigo cedar vanilla honey mint
en_travel_brand: >
  Expedia Kayak Skyscanner Trivago Tripadvisor Agoda Hopper Vrbo Trainline Omio Avis Hertz Sixt Amtrak Eurostar Flixbus Delta United
  JetBlue Qantas Etihad Wizz easyJet Vueling Iberia Finnair Norwegian Radisson Sheraton Westin Ibis Novotel Wyndham Ritz Ramada Sofitel
  Wikipedia Yelp Bing Yahoo Quora Medium Pinterest Tumblr Wix Squarespace Mailchimp Canva Calendly Grammarly Duolingo Coursera Udemy
# Given names that are also words. The classifier must see them often, or it never takes them.
en.word_names.female: Grace Hope Rose Joy Faith Dawn Poppy Daisy Lily Ruby Amber Holly Ivy Iris Hazel Olive Summer Autumn April June May Penny Pearl Robin Violet Willow Jade Heather Crystal Sandy Sue Pat
en.word_names.male: Will Mark Bill Max Jack Frank Grant Chase Drew Ray Rob Nick Matt Miles Dean Guy Hunter Mason Cliff Don Art Rich Chuck Bob Ben Dan Sam Tom Jay Lee
ru.word_names.female: Вера Надежда Любовь Роза Лилия Света Люба Мила Лада Марта Майя Виктория Поля Соня Варя Рада Злата
ru.word_names.male: Роман Лев Слава Максим Макс Марк Мирон Тёма Коля Боря Клим Ян
uk.word_names.female: Віра Надія Любов Роза Лілія Люба Міла Лада Марта Майя Вікторія Соня Злата Зоряна Калина
uk.word_names.male: Роман Лев Слава Максим Макс Марко Мирон Ігор Орест Влад Ян
