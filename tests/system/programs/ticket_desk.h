#define TICKET_PATTERN "^(seat-([A-F][0-9]{2}|row)+)(-window|-aisle){2,}$"
#define UNRELATED_SECRET "hush-hush"
