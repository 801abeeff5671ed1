package main

// rentals is the world to report on. The others are to tune on.
var rentals = world{
	name: "rentals",
	links: []link{
		{"driver_by_licence", "Identifies a driver from the number of their licence.", "licence", "driver_id"},
		{"current_rental", "Returns a driver's current rental.", "driver_id", "rental_id"},
		{"rental_car", "Returns the car of a rental.", "rental_id", "plate"},
		{"daily_rate", "Returns what a car costs for a day.", "plate", "dollars_a_day"},
		{"home_depot", "Returns the depot that a car belongs to.", "plate", "depot_id"},
		{"depot_bays", "Returns the number of parking bays at a depot.", "depot_id", "bays"},
	},
	patterns: map[string]string{
		"licence": "DL9%d", "driver_id": "D-%d", "rental_id": "R%d", "plate": "KX-%d", "depot_id": "DP%d",
	},
	templates: []template{
		{"What is the daily rate of the car in rental %[1]s?", []string{"rental_car", "daily_rate"}},
		{"The car %[1]s belongs to a depot. How many parking bays are there?", []string{"home_depot", "depot_bays"}},
		{"What does the car that driver %[1]s is renting cost for a day?", []string{"current_rental", "rental_car", "daily_rate"}},
		{"I would like to extend rental %[1]s by %[2]d days. What will that cost?", []string{"rental_car", "daily_rate"}},
		{"My licence number is %[1]s. What is the daily rate of the car that I am renting?",
			[]string{"driver_by_licence", "current_rental", "rental_car", "daily_rate"}},
		{"Driver %[1]s is about to return their rented car. How many parking bays does its depot have?",
			[]string{"current_rental", "rental_car", "home_depot", "depot_bays"}},
	},
}

var campus = world{
	name: "campus",
	links: []link{
		{"student_by_login", "Finds a student by their login name.", "login", "student_id"},
		{"open_enrolment", "Gives a student's open enrolment.", "student_id", "enrolment_id"},
		{"enrolment_course", "Gives the course that an enrolment is for.", "enrolment_id", "course"},
		{"course_fee", "Gives the fee for a course.", "course", "fee_in_pounds"},
		{"course_hall", "Gives the hall in which a course is taught.", "course", "hall_id"},
		{"hall_size", "Gives the number of places in a hall.", "hall_id", "places"},
	},
	patterns: map[string]string{
		"login": "jo.%d", "student_id": "ST%d", "enrolment_id": "EN-%d", "course": "BIO%d", "hall_id": "H-%d",
	},
	templates: []template{
		{"What is the fee for the course in enrolment %[1]s?", []string{"enrolment_course", "course_fee"}},
		{"How many places has the hall in which %[1]s is taught?", []string{"course_hall", "hall_size"}},
		{"What is the fee for the course that student %[1]s is enrolled in?", []string{"open_enrolment", "enrolment_course", "course_fee"}},
		{"We want to send %[2]d employees to the course in enrolment %[1]s. What will the fees come to?", []string{"enrolment_course", "course_fee"}},
		{"My login name is %[1]s. What is the fee for the course that I am enrolled in?",
			[]string{"student_by_login", "open_enrolment", "enrolment_course", "course_fee"}},
		{"Student %[1]s asks about their open enrolment. How many places has the hall of its course?",
			[]string{"open_enrolment", "enrolment_course", "course_hall", "hall_size"}},
	},
}

var airline = world{
	name: "airline",
	links: []link{
		{"find_passenger", "Finds a passenger by their passport number.", "passport", "passenger_id"},
		{"next_booking", "Finds a passenger's next booking.", "passenger_id", "booking_id"},
		{"booking_flight", "Tells which flight a booking is for.", "booking_id", "flight"},
		{"flight_fare", "Gives the fare of a flight.", "flight", "fare_in_euros"},
		{"flight_aircraft", "Tells which aircraft operates a flight.", "flight", "aircraft_id"},
		{"aircraft_capacity", "Tells how many people an aircraft carries.", "aircraft_id", "capacity"},
	},
	patterns: map[string]string{
		"passport": "X4%d77", "passenger_id": "P%d", "booking_id": "BK-%d", "flight": "ZA%d", "aircraft_id": "AC-%d",
	},
	templates: []template{
		{"What is the fare of the flight in booking %[1]s?", []string{"booking_flight", "flight_fare"}},
		{"How many people does the aircraft of flight %[1]s carry?", []string{"flight_aircraft", "aircraft_capacity"}},
		{"What is the fare of the next flight that passenger %[1]s has booked?", []string{"next_booking", "booking_flight", "flight_fare"}},
		{"A group of %[2]d wants to join the flight in booking %[1]s. What will their fares come to?", []string{"booking_flight", "flight_fare"}},
		{"My passport number is %[1]s. What is the fare of my next flight?",
			[]string{"find_passenger", "next_booking", "booking_flight", "flight_fare"}},
		{"Passenger %[1]s asks about their next booking. How many people does its aircraft carry?",
			[]string{"next_booking", "booking_flight", "flight_aircraft", "aircraft_capacity"}},
	},
}

var shop = world{
	name: "shop",
	links: []link{
		{"find_customer", "Finds a customer by their email address.", "email", "customer_id"},
		{"latest_order", "Finds a customer's latest order.", "customer_id", "order_id"},
		{"order_product", "Tells which product an order is for.", "order_id", "sku"},
		{"product_price", "Gives the price of a product.", "sku", "price_in_dollars"},
		{"product_supplier", "Tells who supplies a product.", "sku", "supplier_id"},
		{"supplier_delivery", "Tells how long a supplier takes to deliver.", "supplier_id", "days"},
	},
	patterns: map[string]string{
		"email": "buyer%d@example.com", "customer_id": "C-%d", "order_id": "ORD-%d", "sku": "SKU-%d", "supplier_id": "S-%d",
	},
	templates: []template{
		{"What is the price of the product in order %[1]s?", []string{"order_product", "product_price"}},
		{"How many days does the supplier of %[1]s take to deliver?", []string{"product_supplier", "supplier_delivery"}},
		{"What does the product in the latest order of customer %[1]s cost?", []string{"latest_order", "order_product", "product_price"}},
		{"I want %[2]d more of the product in order %[1]s. What will they cost in all?", []string{"order_product", "product_price"}},
		{"My email address is %[1]s. What is the price of the product that I ordered last?",
			[]string{"find_customer", "latest_order", "order_product", "product_price"}},
		{"Customer %[1]s asks about their latest order. How many days does the supplier of its product take to deliver?",
			[]string{"latest_order", "order_product", "product_supplier", "supplier_delivery"}},
	},
}

var library = world{
	name: "library",
	links: []link{
		{"member_by_phone", "Looks up a member by phone number.", "phone", "card"},
		{"current_loan", "Shows the loan that is open on a library card.", "card", "loan_id"},
		{"loan_book", "Shows the book of a loan.", "loan_id", "book_id"},
		{"book_length", "Counts the pages of a book.", "book_id", "pages"},
		{"book_branch", "Shows the branch that owns a book.", "book_id", "branch"},
		{"branch_seats", "Counts the seats in a branch's reading room.", "branch", "seats"},
	},
	patterns: map[string]string{"phone": "555-0%d", "card": "LC%d", "loan_id": "L%d", "book_id": "B%d", "branch": "BR%d"},
	templates: []template{
		{"How many pages does the book of loan %[1]s have?", []string{"loan_book", "book_length"}},
		{"How many seats are there in the branch that owns the book of loan %[1]s?", []string{"loan_book", "book_branch", "branch_seats"}},
		{"We are printing %[2]d copies of the book of loan %[1]s. How many pages is that?", []string{"loan_book", "book_length"}},
		{"The member with phone number %[1]s has borrowed a book. How long is it, in pages?",
			[]string{"member_by_phone", "current_loan", "loan_book", "book_length"}},
	},
}
