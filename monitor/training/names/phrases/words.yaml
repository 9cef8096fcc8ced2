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
  Оля Олеся Леся Іра Іринка Катя Катруся Даша Даринка Настя Маша Марічка Маруся Галя Таня Тетянка Юля Оленка Оксанка Наталка
  Наталя Наталія Люда Люба Надя Віка Ліза Соня Софійка Соломія Христя Христина Ганнуся Аня Уляна Зоряна Мирослава Ярина Ярослава
  Іванна Іванка Роксолана Божена Орися Дзвінка Дзвенислава Квітка Злата Мар'яна Дар'я Дарія Світланка Стефа Ельвіна Сусанна Альона
uk.given.male: >
  Сашко Саша Діма Дмитрик Івась Іванко Петрик Михась Мишко Міша Василько Юрко Юра Славко Славік Ромчик Рома Тарасик Андрійко
  Сергійко Володя Вова Влад Стас Макс Женя Льоша Коля Толік Вітя Костя Паша Бодя Остап Орест Назар Устим Левко Лук'ян Зеновій
  Любомир Маркіян Северин Данило Кирило Олесь Гнат Пилип Мустафа Рустем Ленур Ахтем Тимур Ілля Нікіта Євген Євгеній В'ячеслав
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
