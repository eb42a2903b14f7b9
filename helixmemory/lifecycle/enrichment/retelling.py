"""The words that a faithful retelling may bring to its source, and those that it may not."""

# They say that something was said or thought, or only hold a sentence together.
FRAMING = """
    user assistant agent say tell ask mention talk discuss explain describe note reply answer share
    suggest recommend advise confirm agree offer help give conversation chat message later
    afterwards earlier now currently name call get use need want plan include regarding according
    find believe think feel consider express acknowledge state report recently make due person
    point remind propose request wonder respond clarify learn hear meanwhile finally
    emphasize emphasise highlight stress indicate imply reflect comment remark inquire reassure
    assure encourage urge recognize recognise realize realise view see compare refer reveal show
    receive provide bring involve engage experience face feature aim intend stay
    activity thing way aspect source form type kind sense role part others oneself someone
    various specifically particularly especially related towards despite well time owns possess
    用户 助手 说 告诉 问 提到 聊 谈 讨论 解释 描述 回答 回复 表示 建议 推荐 确认 同意 帮 对话
    后来 之后 然后 随后 现在 目前 还 又 并 且 而 但 因为 所以 为 对 给 把 被 从 向 于 以 及
    或 叫 名 想 要 会 将 已经 自己 其 此 该 中 里 时候 地 过 需 计划 打算
    关于 对方 可以 一些 觉得 认为 最近 提醒 询问
"""

# The words of a line stand for each other.
SYNONYMS = """
    buy purchase
    child kid
    mother mom mum
    father dad
    friend buddy pal
    photo picture pic photograph image
    film movie
    business biz
    job work career profession employment
    home house
    trip travel journey
    holiday vacation
    shop store
    start begin launch open
    finish complete
    create build
    live reside
    move relocate
    fix repair mend
    choose pick select decide
    try attempt
    look search seek
    advice tip suggestion recommendation
    goal dream ambition aspiration
    pursue chase
    injury hurt injure
    ill sick
    big large huge
    small little tiny
    hard tough difficult challenging struggle
    important essential crucial vital significant matter key
    happy glad joy delighted happiness
    excited thrilled stoked pumped eager enthusiastic psyched
    calm relax peace peaceful unwind chill soothing tranquil serene
    grateful thankful gratitude
    proud pride
    strong strength
    afraid scared fear
    worried anxious concerned
    favorite favourite fave fav
    motivate inspire
    determined committed dedicated persevere
    upcoming coming soon
    bond connect
    exercise workout
"""

# What is before the colon follows from any word after it, but not the other way round.
IMPLICATIONS = """
    enjoy appreciate value fond interest positive: love like enjoy appreciate cherish adore fan
    enjoy appreciate value fond interest positive: favorite fave passion awesome amazing great
    enjoy appreciate value fond interest positive: fun cool blast wonderful best special
    value appreciate: important grateful thankful thanks precious priceless
    like: love enjoy adore fan favorite
    love passion: adore love passion favorite
    admire praise compliment impress commend: awesome amazing great impressive inspiring proud
    admire praise compliment impress commend: beautiful gorgeous stunning cool respect
    support: help encourage cheer rooting
    attend participate visit: go attend join visit
    go: attend visit travel
    create: make paint write draw
    do work: make build
    pet animal: dog cat puppy pup kitten
    dog: puppy pup
    cat: kitten
    family: mother mom father dad parent sister brother kid child son daughter wife husband
    child: son daughter baby
    art: paint draw sculpture
    success achieve accomplish: win succeed
    continue: keep
    explore: try discover
"""

# A source with one of these implies nothing: "great" may be about something else.
AVERSE = "hate dislike detest avoid reject refuse oppose regret reluctant awful terrible allergic"

# One of these changes what a sentence claims, however long the sentence is.
DECISIVE = f"""
    {AVERSE} deny doubt unable
    stop quit cease cancel abandon former formerly previously fail lack lose less fewer rarely
    seldom hardly barely always
    first second third fourth fifth sixth seventh eighth ninth tenth twice half double dozen
    million billion
"""
